# Compiles SOURCE to <name>.fatbin in the current build folder, if there is an nvcc. It holds PTX,
# which the driver compiles for any later GPU, and line numbers for Nsight.
function(ferry_add_fatbin target source)
  if(NOT CUDAToolkit_NVCC_EXECUTABLE)
    return()
  endif()
  cmake_path(GET source STEM name)
  add_custom_command(
    OUTPUT ${name}.fatbin
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -lineinfo -arch=sm_75 -o ${name}.fatbin
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    DEPENDS ${source}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${name}.fatbin)
endfunction()
