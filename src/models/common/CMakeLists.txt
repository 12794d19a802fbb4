add_library(sonotile_common STATIC
  bulk.cpp
  elements.cpp
  harmonic_fit.cpp
  pml.cpp
  recording.cpp
  signal_reader.cpp
  source_spectrum.cpp
  streams.cpp
  value_rules.cpp)
target_link_libraries(sonotile_common PUBLIC sonotile_engine)
