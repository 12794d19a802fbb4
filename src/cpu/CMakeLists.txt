include(CpuKernels)

add_library(sonotile_cpu STATIC cpu_backend.cpp host_memory.cpp line_plan.cpp)
target_link_libraries(sonotile_cpu PUBLIC sonotile_engine)
sonotile_add_cpu_kernels(sonotile_cpu kernels/line_fft.cpp kernels/row_transforms.cpp kernels/stages.cpp)
