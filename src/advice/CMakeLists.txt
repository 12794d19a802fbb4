add_library(sonotile_advice STATIC advice.cpp resolution.cpp stability.cpp survey.cpp)
target_link_libraries(sonotile_advice PUBLIC sonotile_physics)
