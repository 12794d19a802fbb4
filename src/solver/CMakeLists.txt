add_library(sonotile_solver STATIC
  layout.cpp medium.cpp segmentation.cpp simulation.cpp slab.cpp tables.cpp)
target_link_libraries(sonotile_solver PUBLIC sonotile_stages sonotile_support)
