add_library(sonotile_hardware STATIC
  capacity.cpp gpu_choice.cpp gpu_opening.cpp hardware.cpp host_limits.cpp split_choice.cpp threads.cpp)
target_link_libraries(sonotile_hardware PUBLIC sonotile_cpu sonotile_gpu)
