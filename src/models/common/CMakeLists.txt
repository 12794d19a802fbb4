add_library(sonotile_common STATIC
  bulk.cpp
  elements.cpp
  harmonic_fit.cpp
  loudest_point.cpp
  pml.cpp
  recording.cpp
  resolution.cpp
  saved_wave.cpp
  signal_reader.cpp
  smoothing.cpp
  source_spectrum.cpp
  streams.cpp
  value_rules.cpp
  wave_results.cpp
  wave_sizes.cpp
  wave_slab.cpp)
target_link_libraries(sonotile_common PUBLIC sonotile_engine)
