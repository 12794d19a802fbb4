find_package(fmt REQUIRED)

add_library(sonotile_model INTERFACE)
target_include_directories(sonotile_model INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sonotile_model INTERFACE fmt::fmt-header-only)
target_compile_definitions(sonotile_model INTERFACE SONOTILE_VERSION="${PROJECT_VERSION}")
