find_package(Threads REQUIRED)

add_library(sonotile_support STATIC thread_pool.cpp)
target_link_libraries(sonotile_support PUBLIC sonotile_model Threads::Threads)
