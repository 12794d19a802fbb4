add_library(sonotile_advice STATIC
  advice.cpp contrast.cpp dispersion.cpp resolution.cpp source_spectrum.cpp stability.cpp survey.cpp)
target_link_libraries(sonotile_advice PUBLIC sonotile_physics)
