find_package(fmt REQUIRED)

add_library(sonotile_model STATIC bulk.cpp recording.cpp text.cpp)
set_target_properties(sonotile_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(sonotile_model PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(sonotile_model PUBLIC fmt::fmt-header-only)
