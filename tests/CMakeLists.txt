find_package(GTest REQUIRED)
include(GoogleTest)

# sonotile_add_test(NAME SOURCES file... [LIBRARIES target...] [LABEL label] [ENVIRONMENT NAME=value])
#
# A GoogleTest program, in <build>/tests/bin, each of whose cases is a CTest test. Those labelled
# `gpu` run under `make test-gpu` only.
function(sonotile_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL;ENVIRONMENT" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  # Optimising a test takes longer than running it.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  set(properties TIMEOUT 600)
  if(arg_LABEL)
    list(APPEND properties LABELS ${arg_LABEL})
  endif()
  if(arg_ENVIRONMENT)
    list(APPEND properties ENVIRONMENT ${arg_ENVIRONMENT})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES ${properties})
endfunction()

# For support/.
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(emulator)
add_subdirectory(jit)
add_subdirectory(cli)
add_subdirectory(io)
add_subdirectory(fft)
add_subdirectory(gpu)
add_subdirectory(fuzz)
add_subdirectory(app)
add_subdirectory(engine)
