include(StaticHdf5)

add_library(sonotile_io STATIC
  checkpoint_file.cpp
  compressed_chunks.cpp
  dataset.cpp
  elastic_tables.cpp
  filters.cpp
  hdf5.cpp
  hdf5_contents.cpp
  heat_input.cpp
  heat_output.cpp
  heat_rules.cpp
  input_contents.cpp
  input_file.cpp
  input_rules.cpp
  output_file.cpp
  output_header.cpp
  output_layout.cpp
  output_path.cpp
  pending_file.cpp
  pending_output.cpp
  permissions.cpp
  references.cpp
  side_files.cpp
  storage_audit.cpp
  watched_files.cpp
  xdmf.cpp
)
target_link_libraries(sonotile_io PUBLIC sonotile_common sonotile_heat PRIVATE sonotile::hdf5 ferry::ferry)
target_compile_definitions(sonotile_io PRIVATE SONOTILE_VERSION="${PROJECT_VERSION}")
