add_subdirectory(host_driver)

if(CUDAToolkit_FOUND)
  add_library(ferry_abi_check OBJECT abi/cuda_abi.cpp)
  target_include_directories(ferry_abi_check PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(ferry_abi_check SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

find_package(GTest REQUIRED)

add_library(ferry_test_host_kernels MODULE support/host_kernels.cpp)

add_library(ferry_test_support STATIC support/support.cpp)
target_include_directories(ferry_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ferry_test_support PUBLIC ferry::ferry GTest::gmock)

add_executable(ferry_device_tests device/device_test.cpp)
target_link_libraries(ferry_device_tests PRIVATE ferry_test_support GTest::gtest_main)
add_dependencies(ferry_device_tests ferry_host_driver ferry_test_host_kernels)
add_test(NAME ferry.device COMMAND ferry_device_tests)
set_tests_properties(
  ferry.device
  PROPERTIES
    ENVIRONMENT
    "LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/emulator;FERRY_TEST_MODULE=$<TARGET_FILE:ferry_test_host_kernels>"
)
