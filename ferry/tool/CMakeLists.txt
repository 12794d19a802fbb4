find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(
  ferry_tool
  bench/bench.cpp
  bench/copies.cpp
  bench/halo.cpp
  bench/storage.cpp
  bench/transports.cpp
  devices.cpp
  doctor/child.cpp
  doctor/doctor.cpp
  doctor/rdma.cpp
  doctor/trials.cpp
  job.cpp
  main.cpp
  output.cpp
  run.cpp
  specimen.cpp)
set_target_properties(ferry_tool PROPERTIES OUTPUT_NAME ferry)
target_compile_definitions(ferry_tool PRIVATE FERRY_VERSION="${PROJECT_VERSION}")
# What it measures is in the library. Optimising its own JSON and text further only slows the build.
target_compile_options(ferry_tool PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(ferry_tool PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ferry_tool PRIVATE ferry::ferry CLI11::CLI11 fmt::fmt-header-only
                                         nlohmann_json::nlohmann_json)
