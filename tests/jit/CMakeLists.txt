include(EmbedSources)

sonotile_add_test(jit_test
  SOURCES choice_test.cpp compiler_test.cpp disk_cache_test.cpp
  LIBRARIES sonotile_jit ${CMAKE_DL_LIBS})
sonotile_embed_sources(jit_test FUNCTION test_kernels NAMESPACE sonotile::core::jit
  BASE ${CMAKE_CURRENT_SOURCE_DIR} FILES kernels/scale.cuh)
target_compile_definitions(jit_test PRIVATE
  SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" EMULATOR_FOLDER="${PROJECT_BINARY_DIR}/emulator")
add_dependencies(jit_test sonotile_host_nvrtc ferry_host_driver)

# nvrtc_abi.cpp compiles only if our declarations of NVRTC agree with the toolkit's.
find_package(CUDAToolkit 12.0 QUIET)
find_path(SONOTILE_NVRTC_INCLUDE_DIR nvrtc.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT SONOTILE_NVRTC_INCLUDE_DIR)
  message(STATUS "The NVRTC interface is not checked, as there is no CUDA toolkit with nvrtc.h")
  return()
endif()
# Two declarations of one C function would clash, so a copy of ours goes into a namespace.
set(our_header ${PROJECT_SOURCE_DIR}/src/gpu/jit/nvrtc_api.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${our_header})
file(READ ${our_header} declarations)
string(REPLACE "extern \"C\"" "namespace ours" declarations "${declarations}")
string(REGEX MATCHALL "nvrtc[A-Z][A-Za-z]*" functions "${declarations}")
list(JOIN functions ") X(" functions)
file(CONFIGURE OUTPUT our_nvrtc.hpp @ONLY
  CONTENT "@declarations@\n#define OUR_NVRTC_FUNCTIONS(X) X(@functions@)\n")
add_library(nvrtc_abi OBJECT nvrtc_abi.cpp)
target_include_directories(nvrtc_abi PRIVATE ${PROJECT_SOURCE_DIR}/ferry/tests)
target_include_directories(nvrtc_abi SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${SONOTILE_NVRTC_INCLUDE_DIR})
