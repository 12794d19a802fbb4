include(EmbedSources)

sonotile_add_test(jit_test
  SOURCES choice_test.cpp compiler_test.cpp disk_cache_test.cpp
  LIBRARIES sonotile_jit ${CMAKE_DL_LIBS})
sonotile_embed_sources(jit_test FUNCTION test_kernels NAMESPACE sonotile::core::jit
  BASE ${CMAKE_CURRENT_SOURCE_DIR} FILES kernels/scale.cuh)
target_compile_definitions(jit_test PRIVATE
  SOURCE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" EMULATOR_FOLDER="${PROJECT_BINARY_DIR}/emulator")
add_dependencies(jit_test sonotile_host_nvrtc ferry_host_driver)
