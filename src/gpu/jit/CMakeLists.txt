find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(sonotile_jit STATIC compiler.cpp disk_cache.cpp locations.cpp nvrtc.cpp suitability.cpp)
target_include_directories(sonotile_jit SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(sonotile_jit PUBLIC sonotile_base PRIVATE ${CMAKE_DL_LIBS})
