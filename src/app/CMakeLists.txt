add_executable(sonotile hardware.cpp main.cpp run.cpp summary.cpp)
target_link_libraries(sonotile PRIVATE sonotile_cli sonotile_cpu sonotile_gpu sonotile_io)
# It must start on a machine that has nothing but the C library.
target_link_options(sonotile PRIVATE -static-libstdc++ -static-libgcc)
