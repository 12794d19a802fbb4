# With LD_LIBRARY_PATH=<build>/emulator, the solver's GPU back end runs on the host: ferry's host
# driver is libcuda.so.1 there, and this folder adds libnvrtc.so.13.
include(EmbedSources)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

add_library(sonotile_fibers SHARED runtime.cpp)
target_link_libraries(sonotile_fibers PRIVATE sonotile_base Boost::context)
# The sanitizers cannot follow a switch of stacks. Never unloaded: it holds thread-local state.
target_compile_options(sonotile_fibers PRIVATE -fno-sanitize=all)
target_link_options(sonotile_fibers PRIVATE -fno-sanitize=all LINKER:-z,nodelete)

add_library(sonotile_host_nvrtc SHARED host_compiler.cpp nvrtc.cpp)
target_link_libraries(sonotile_host_nvrtc PRIVATE sonotile_base sonotile_fibers ${CMAKE_DL_LIBS})
target_compile_definitions(sonotile_host_nvrtc PRIVATE HOST_COMPILER="${CMAKE_CXX_COMPILER}")
sonotile_embed_sources(sonotile_host_nvrtc FUNCTION prelude NAMESPACE sonotile::core::emulator
  BASE ${PROJECT_SOURCE_DIR}/tests FILES emulator/cluster.cuh emulator/prelude.cuh emulator/runtime.hpp)
set_target_properties(sonotile_host_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 13)

set_target_properties(sonotile_fibers sonotile_host_nvrtc PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator BUILD_RPATH_USE_ORIGIN ON)

sonotile_add_test(emulator_test SOURCES emulator_test.cpp LIBRARIES sonotile_jit ${CMAKE_DL_LIBS})
sonotile_embed_sources(emulator_test FUNCTION test_kernels NAMESPACE sonotile::core::emulator
  BASE ${CMAKE_CURRENT_SOURCE_DIR} FILES test_kernels.cu)
target_compile_definitions(emulator_test PRIVATE EMULATOR_FOLDER="${PROJECT_BINARY_DIR}/emulator")
add_dependencies(emulator_test sonotile_host_nvrtc)
