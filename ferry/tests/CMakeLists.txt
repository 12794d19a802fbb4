add_subdirectory(host_driver)

if(CUDAToolkit_FOUND)
  add_library(ferry_abi_check OBJECT abi/cuda_abi.cpp)
  target_include_directories(ferry_abi_check PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(ferry_abi_check SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

find_package(GTest REQUIRED)

add_library(ferry_test_host_kernels MODULE support/host_kernels.cpp)

add_executable(ferry_tests support/main.cpp support/support.cpp device/device_test.cpp
  device/storage_test.cpp unit/placement_test.cpp unit/decisions_test.cpp ranks/communicator_test.cpp ranks/exchange_test.cpp)
target_include_directories(ferry_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ferry_tests PRIVATE ferry::ferry GTest::gmock)
target_compile_options(ferry_tests PRIVATE -O1)
add_dependencies(ferry_tests ferry_host_driver ferry_test_host_kernels)
add_test(NAME ferry.alone COMMAND ferry_tests --gtest_filter=-Large*:FakeCufile*)
set_tests_properties(
  ferry.alone
  PROPERTIES
    ENVIRONMENT
    "LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/emulator;FERRY_TEST_MODULE=$<TARGET_FILE:ferry_test_host_kernels>"
)

foreach(fake cufile nccl)
  add_library(ferry_fake_${fake} MODULE support/fake_${fake}.cpp)
  target_include_directories(ferry_fake_${fake} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
