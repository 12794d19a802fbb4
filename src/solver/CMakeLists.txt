add_library(sonotile_solver STATIC
  accumulators.cpp
  decomposition.cpp
  direct_coupling.cpp
  elements.cpp
  exchange_coupling.cpp
  field_loader.cpp
  footprint.cpp
  growth_watch.cpp
  layout.cpp
  loaded_medium.cpp
  medium.cpp
  radial_coupling.cpp
  results.cpp
  root_work.cpp
  segmentation.cpp
  shared_file.cpp
  shot.cpp
  signal_reader.cpp
  slab.cpp
  tables.cpp)
target_link_libraries(sonotile_solver PUBLIC sonotile_stages sonotile_support ferry::ferry)
