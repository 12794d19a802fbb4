add_library(sonotile_fft STATIC plan.cpp)
target_link_libraries(sonotile_fft PUBLIC sonotile_model)
