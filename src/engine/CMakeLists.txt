add_library(sonotile_engine STATIC
  coupling.cpp
  crew.cpp
  decomposition.cpp
  direct_coupling.cpp
  exact_coupling.cpp
  exchange_coupling.cpp
  field_loader.cpp
  field_writer.cpp
  footprint.cpp
  layout.cpp
  link_timing.cpp
  links.cpp
  local_basis.cpp
  local_coupling.cpp
  partition.cpp
  pencil_plan.cpp
  plane_groups.cpp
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
  step_model.cpp
  stepper.cpp
  tables.cpp)
target_link_libraries(sonotile_engine PUBLIC sonotile_base)
target_include_directories(sonotile_engine PRIVATE ${PROJECT_SOURCE_DIR}/include)
