add_library(sonotile_cli STATIC
  console.cpp
  flag_spelling.cpp
  help.cpp
  option_table.cpp
  options.cpp
  progress.cpp
  run_request.cpp
  variables.cpp
)
target_link_libraries(sonotile_cli PUBLIC sonotile_acoustic sonotile_elastic)
target_compile_definitions(sonotile_cli PRIVATE SONOTILE_VERSION="${PROJECT_VERSION}")
