add_library(sonotile_cli STATIC
  console.cpp
  help.cpp
  option_table.cpp
  options.cpp
  progress.cpp
  run_request.cpp
)
target_link_libraries(sonotile_cli PUBLIC sonotile_model)
