find_package(GTest REQUIRED)

add_subdirectory(abi)
add_subdirectory(host_driver)

add_library(ferry_test_host_kernels MODULE support/host_kernels.cpp)
ferry_add_fatbin(ferry_test_kernels support/kernels.cu)
foreach(fake cufile nccl)
  add_library(ferry_fake_${fake} MODULE support/fake_${fake}.cpp)
  target_include_directories(ferry_fake_${fake} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()

add_executable(
  ferry_tests
  device/device_test.cpp
  device/storage_test.cpp
  ranks/communicator_test.cpp
  ranks/exchange_test.cpp
  support/main.cpp
  support/support.cpp
  unit/decisions_test.cpp
  unit/placement_test.cpp)
target_include_directories(ferry_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ferry_tests PRIVATE ferry::ferry GTest::gmock)
target_compile_options(ferry_tests PRIVATE -O1)
add_executable(ferry_failing_rank programs/failing_rank.cpp)
target_link_libraries(ferry_failing_rank PRIVATE ferry::ferry)
set_target_properties(ferry_tests ferry_failing_rank
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include(Suites.cmake)
