find_package(GTest REQUIRED)

add_subdirectory(abi)
add_subdirectory(host_driver)

add_library(ferry_test_host_kernels MODULE support/host_kernels.cpp)
ferry_add_fatbin(ferry_test_kernels support/kernels.cu)
foreach(fake cray_mpich cuda_open_mpi cufile nccl)
  add_library(ferry_fake_${fake} MODULE support/fake_${fake}.cpp)
  target_include_directories(ferry_fake_${fake} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()
add_library(ferry_fake_gtl MODULE support/fake_cray_mpich.cpp)
target_compile_definitions(ferry_fake_gtl PRIVATE GTL)

add_executable(
  ferry_tests
  device/device_test.cpp
  device/storage_test.cpp
  ranks/communicator_test.cpp
  ranks/exchange_test.cpp
  ranks/halo_test.cpp
  ranks/path_test.cpp
  ranks/reduction_test.cpp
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

add_executable(ferry_halos_c languages/halos.c)
target_link_libraries(ferry_halos_c PRIVATE ferry::ferry)
set_target_properties(ferry_halos_c PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(TARGET ferry::fortran)
  add_executable(ferry_halos_fortran languages/halos.f90)
  target_link_libraries(ferry_halos_fortran PRIVATE ferry::fortran)
  set_target_properties(ferry_halos_fortran
                        PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(CUDAToolkit_NVCC_EXECUTABLE)
  set(kernels ${PROJECT_SOURCE_DIR}/src/exchange/kernels)
  set(update_ptx ${kernels}/update_ptx.sh ${CUDAToolkit_NVCC_EXECUTABLE})
  add_custom_target(
    ferry_update_ptx
    COMMAND ${update_ptx} ${kernels}/kernels.cu ${kernels}/kernels.hpp
    COMMAND ${update_ptx} ${PROJECT_SOURCE_DIR}/tool/bench/faces.cu
    VERBATIM)
endif()

include(Suites.cmake)
