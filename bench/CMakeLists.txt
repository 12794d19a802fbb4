add_executable(sonotile-passes passes.cpp sweeps.cpp traffic.cpp)
target_link_libraries(sonotile-passes PRIVATE sonotile_acoustic sonotile_elastic sonotile_gpu sonotile_io)
target_link_options(sonotile-passes PRIVATE -static-libstdc++ -static-libgcc)

add_executable(sonotile-overlap overlap.cpp paced_links.cpp)
target_link_libraries(sonotile-overlap PRIVATE sonotile_acoustic sonotile_gpu)
target_link_options(sonotile-overlap PRIVATE -static-libstdc++ -static-libgcc)
