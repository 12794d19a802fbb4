# Which tests run under which launcher and driver.

find_program(FERRY_MPIRUN_openmpi mpirun.openmpi DOC "Open MPI's launcher")
find_program(FERRY_MPIRUN_mpich mpirun.mpich DOC "MPICH's launcher")
set(FERRY_MPIRUN_cuda "" CACHE FILEPATH "The launcher of a CUDA-aware MPI, for the gpu tests")

set(common_environment
    FERRY_TIMEOUT=60 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)
set(host_environment
    ${common_environment} LD_LIBRARY_PATH=${CMAKE_BINARY_DIR}/emulator FERRY_HOST_DEVICES=2
    FERRY_TEST_MODULE=$<TARGET_FILE:ferry_test_host_kernels>)

# ferry_suite(NAME FILTER [GPU] [LAUNCH launcher words...] [WITH VARIABLE=value...])
function(ferry_suite name filter)
  cmake_parse_arguments(PARSE_ARGV 2 suite GPU "" "LAUNCH;WITH")
  set(command ${suite_LAUNCH} $<TARGET_FILE:ferry_tests> --gtest_brief=1 --gtest_filter=${filter})
  if(suite_GPU)
    list(APPEND command --gpu)
    set(environment ${common_environment}
                    FERRY_TEST_MODULE=${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
  else()
    set(environment ${host_environment})
  endif()
  if(suite_LAUNCH MATCHES NOTFOUND)
    set(command sh -c "echo Skipped, as its MPI was not found. && exit 77")
  endif()
  add_test(NAME ferry.${name} COMMAND ${command})
  set_tests_properties(ferry.${name} PROPERTIES ENVIRONMENT "${environment};${suite_WITH}"
                                                SKIP_RETURN_CODE 77 TIMEOUT 200)
  if(suite_GPU)
    set_tests_properties(ferry.${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
  endif()
endfunction()

set(collective "Ranks.*:HostExchange.*:DeviceExchange.*")

ferry_suite(alone "-Large*:FakeCufile.*:Fallback.*:LostFlags.*" WITH FERRY_TEST_TRANSPORT=p2p)
ferry_suite(cufile "FakeCufile.*" WITH FERRY_CUFILE_LIBRARY=$<TARGET_FILE:ferry_fake_cufile>)
ferry_suite(nccl "Demanded.*" WITH FERRY_TEST_TRANSPORT=nccl
            FERRY_NCCL_LIBRARY=$<TARGET_FILE:ferry_fake_nccl>)

# The host driver's memory is the host's, so any MPI can stand in for a CUDA-aware one.
foreach(family openmpi mpich)
  set(mpirun ${FERRY_MPIRUN_${family}})
  ferry_suite(${family}.1 ${collective} LAUNCH ${mpirun} -n 1)
  foreach(ranks 2 3 4 5)
    ferry_suite(${family}.${ranks} "${collective}:Fallback.*:Demanded.*" LAUNCH ${mpirun} -n ${ranks}
                WITH FERRY_TEST_RANKS=${ranks} FERRY_TEST_TRANSPORT=ipc)
  endforeach()
  ferry_suite(${family}.paths "Paths.*" LAUNCH ${mpirun} -n 3 WITH FERRY_HOST_DEVICES=3)
  ferry_suite(${family}.cuda_aware "Demanded.*" LAUNCH ${mpirun} -n 3
              WITH FERRY_TEST_TRANSPORT=mpi FERRY_MPI_CUDA=1)
  ferry_suite(${family}.large "LargeHostExchange.*" LAUNCH ${mpirun} -n 2)
  set_tests_properties(ferry.${family}.large PROPERTIES RESOURCE_LOCK memory)
  ferry_suite(${family}.two_hosts ${collective}
              LAUNCH ${CMAKE_CURRENT_SOURCE_DIR}/support/two_hosts.sh ${family} ${mpirun} 3
              WITH FERRY_TEST_RANKS=3 FERRY_TEST_NODES=2)
endforeach()

set(pair ${FERRY_MPIRUN_openmpi} -n 2)
ferry_suite(shared_gpu "Paths.*:Demanded.*" LAUNCH ${pair}
            WITH FERRY_HOST_DEVICES=1 FERRY_TEST_TRANSPORT=ipc)
ferry_suite(staged "Demanded.*" LAUNCH ${pair} WITH FERRY_TEST_TRANSPORT=staged)
ferry_suite(lost_flags "LostFlags.*" LAUNCH ${pair} WITH FERRY_TIMEOUT=8)
ferry_suite(gpu.alone "Device*:Files.*:Reductions.*:*Demanded.*" GPU WITH FERRY_TEST_TRANSPORT=p2p)
ferry_suite(gpu.ipc "DeviceExchange.*:Paths.*:*Demanded.*" GPU LAUNCH ${pair}
            WITH FERRY_TEST_TRANSPORT=ipc)
ferry_suite(gpu.flags "Demanded.*" GPU LAUNCH ${pair}
            WITH FERRY_TEST_TRANSPORT=ipc FERRY_IPC_ORDER=device)
ferry_suite(gpu.staged "*Demanded.*" GPU LAUNCH ${pair} WITH FERRY_TEST_TRANSPORT=staged)
ferry_suite(gpu.nccl "*Demanded.*" GPU LAUNCH ${pair} ${CMAKE_CURRENT_SOURCE_DIR}/support/nccl_rank.sh
            WITH FERRY_TEST_TRANSPORT=nccl)
if(FERRY_MPIRUN_cuda)
  ferry_suite(gpu.mpi "*Demanded.*" GPU LAUNCH ${FERRY_MPIRUN_cuda} -n 2
              WITH FERRY_TEST_TRANSPORT=mpi)
endif()

set(program_environment
    ${host_environment}
    FERRY_TEST_BUILD=${PROJECT_BINARY_DIR}
    FERRY_TEST_CMAKE=${CMAKE_COMMAND}
    FERRY_TEST_EXAMPLES=${PROJECT_BINARY_DIR}/examples
    FERRY_TEST_FAILING_RANK=$<TARGET_FILE:ferry_failing_rank>
    FERRY_TEST_FAKE_CUFILE=$<TARGET_FILE:ferry_fake_cufile>
    FERRY_TEST_FAKE_NCCL=$<TARGET_FILE:ferry_fake_nccl>
    FERRY_TEST_HALOS_C=$<TARGET_FILE:ferry_halos_c>
    FERRY_TEST_HEAT_MODULE=$<TARGET_FILE:ferry_test_host_kernels>
    FERRY_TEST_MPICH=${FERRY_MPIRUN_mpich}
    FERRY_TEST_OPENMPI=${FERRY_MPIRUN_openmpi})
if(TARGET ferry_halos_fortran)
  list(APPEND program_environment FERRY_TEST_HALOS_FORTRAN=$<TARGET_FILE:ferry_halos_fortran>)
endif()
if(TARGET ferry_tool)
  list(APPEND program_environment FERRY_TEST_TOOL=$<TARGET_FILE:ferry_tool>)
endif()
foreach(topic examples failures halos install job manual nvcc tool)
  add_test(NAME ferry.${topic} COMMAND python3 -m pytest -q -ra -p no:cacheprovider
                                       ${CMAKE_CURRENT_SOURCE_DIR}/programs/test_${topic}.py)
  set_tests_properties(ferry.${topic} PROPERTIES ENVIRONMENT "${program_environment}" TIMEOUT 300)
endforeach()
set_tests_properties(ferry.nvcc PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED .* there is no nvcc")
if(CUDAToolkit_NVCC_EXECUTABLE)
  cmake_path(GET CUDAToolkit_NVCC_EXECUTABLE PARENT_PATH nvcc_folder)
  set_tests_properties(ferry.nvcc PROPERTIES ENVIRONMENT_MODIFICATION
                                             PATH=path_list_append:${nvcc_folder})
endif()
# A client built in the ordinary way cannot link a library that has a sanitizer in it.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  set_tests_properties(ferry.install ferry.manual ferry.nvcc PROPERTIES DISABLED ON)
endif()

# These need root or a download, so they are targets and not tests.
if(TARGET ferry_tool)
  add_custom_target(
    ferry_check_slurm
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sites/slurm.sh $<TARGET_FILE:ferry_tool>
            $<TARGET_FILE_DIR:ferry_host_driver>
    DEPENDS ferry_tool ferry_host_driver
    VERBATIM USES_TERMINAL)
  add_custom_target(
    ferry_check_intel_mpi
    COMMAND
      ${CMAKE_COMMAND} -E env ${host_environment} ${CMAKE_CURRENT_SOURCE_DIR}/sites/intel_mpi.sh
      $<TARGET_FILE:ferry_tool> $<TARGET_FILE:ferry_tests> ${CMAKE_CURRENT_BINARY_DIR}/impi
    DEPENDS ferry_tool ferry_tests ferry_host_driver ferry_test_host_kernels
    VERBATIM USES_TERMINAL)
endif()
