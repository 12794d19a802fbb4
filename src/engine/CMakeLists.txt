add_library(sonotile_engine STATIC
  decomposition.cpp
  direct_coupling.cpp
  exchange_coupling.cpp
  field_loader.cpp
  field_writer.cpp
  footprint.cpp
  layout.cpp
  partition.cpp
  radial.cpp
  radial_coupling.cpp
  root_work.cpp
  saved_array.cpp
  segmentation.cpp
  sensor_gatherer.cpp
  shared_file.cpp
  slab.cpp
  spectrum.cpp
  step_buffers.cpp
  stepper.cpp
  tables.cpp)
target_link_libraries(sonotile_engine PUBLIC sonotile_base)
