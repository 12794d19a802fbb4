find_package(fmt REQUIRED)

add_library(sonotile_model STATIC bulk.cpp recording.cpp text.cpp value_rules.cpp)
target_include_directories(sonotile_model PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sonotile_model PUBLIC fmt::fmt-header-only ferry::ferry)
