find_package(nlohmann_json REQUIRED)

add_library(sonotile_app STATIC
  check.cpp
  check_report.cpp
  destinations.cpp
  heat_check.cpp
  heat_request.cpp
  heat_run.cpp
  host_admission.cpp
  host_need.cpp
  k_wave_run.cpp
  launched_task.cpp
  python_command.cpp
  rank_process.cpp
  ranks.cpp
  rendezvous.cpp
  run.cpp
  settled_run.cpp
  steady_input.cpp
  stepped_run.cpp
  stop_signals.cpp
  summary.cpp)
target_link_libraries(sonotile_app
  PUBLIC sonotile_checkpoint sonotile_cli sonotile_io sonotile_runs
  PRIVATE nlohmann_json::nlohmann_json)

add_executable(sonotile main.cpp)
target_link_libraries(sonotile PRIVATE sonotile_app)
# It must start on a machine that has nothing but the C library.
target_link_options(sonotile PRIVATE -static-libstdc++ -static-libgcc)
