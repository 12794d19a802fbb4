find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(sonotile_checkpoint STATIC
  checkpoint.cpp checksum.cpp heat_checkpoint.cpp identity.cpp wave_checkpoint.cpp)
target_include_directories(sonotile_checkpoint SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(sonotile_checkpoint PUBLIC sonotile_acoustic sonotile_elastic sonotile_io)
