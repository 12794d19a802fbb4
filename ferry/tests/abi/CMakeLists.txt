# Each check is a source file that compiles only if ferry's declarations agree with the vendor's.
function(ferry_abi_check name source header)
  find_path(FERRY_${name}_INCLUDE_DIR ${header} ${ARGN})
  if(NOT FERRY_${name}_INCLUDE_DIR)
    message(STATUS "ferry: the ${name} interface is not checked, as there is no ${header} for it")
    return()
  endif()
  add_library(ferry_abi_${name} OBJECT ${source})
  target_include_directories(ferry_abi_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(ferry_abi_${name} SYSTEM PRIVATE ${FERRY_${name}_INCLUDE_DIR}
                                                              ${CUDAToolkit_INCLUDE_DIRS})
endfunction()

if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.0)
  ferry_abi_check(cuda cuda_abi.cpp cuda.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  ferry_abi_check(nccl nccl_abi.cpp nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
# This toolkit has the cuFile whose statistics ferry reads.
if(CUDAToolkit_VERSION MATCHES "^13\\.0")
  ferry_abi_check(cufile cufile_abi.cpp cufile.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
set(multiarch /usr/include/${CMAKE_LIBRARY_ARCHITECTURE})
ferry_abi_check(openmpi mpi_abi.cpp mpi.h PATHS ${multiarch}/openmpi NO_DEFAULT_PATH)
ferry_abi_check(mpich mpi_abi.cpp mpi.h PATHS ${multiarch}/mpich NO_DEFAULT_PATH)
