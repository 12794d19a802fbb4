# What the command line shares with the public interface.
add_library(sonotile_runs STATIC steady_run.cpp wave_run.cpp)
target_link_libraries(sonotile_runs PUBLIC sonotile_acoustic sonotile_elastic sonotile_hardware sonotile_steady)

add_library(sonotile_library SHARED
  array.cpp
  boundary.cpp
  c_setup.cpp
  c_shots.cpp
  c_steady.cpp
  call_options.cpp
  element_weights.cpp
  elastic_medium.cpp
  enclosure.cpp
  field.cpp
  grid.cpp
  heat.cpp
  heat_scene.cpp
  k_wave_input.cpp
  lane.cpp
  phasor_sources.cpp
  placed_sources.cpp
  places.cpp
  quadrature.cpp
  requested_results.cpp
  result_arrays.cpp
  scene.cpp
  shot_plan.cpp
  side_by_side.cpp
  signal_feed.cpp
  simulation.cpp
  steady_lane.cpp
  surface_shares.cpp
  time_reversal.cpp)
add_library(sonotile::sonotile ALIAS sonotile_library)
set_target_properties(sonotile_library PROPERTIES
  OUTPUT_NAME sonotile EXPORT_NAME sonotile LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(sonotile_library
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(sonotile_library INTERFACE cxx_std_17)
target_link_libraries(sonotile_library PRIVATE sonotile_heat sonotile_runs)
# A program may hold another copy of ferry, or of the C++ library.
target_link_options(sonotile_library PRIVATE LINKER:--exclude-libs,ALL)
