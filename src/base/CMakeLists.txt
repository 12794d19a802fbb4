find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_library(sonotile_base STATIC fft/exact_transform.cpp fft/plan.cpp point_list.cpp settings.cpp shape.cpp text.cpp thread_pool.cpp)
target_include_directories(sonotile_base PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sonotile_base PUBLIC fmt::fmt-header-only ferry::ferry Threads::Threads)
