add_library(sonotile_physics STATIC operators.cpp radial.cpp settling.cpp steady_state.cpp)
target_link_libraries(sonotile_physics PUBLIC sonotile_fft)
