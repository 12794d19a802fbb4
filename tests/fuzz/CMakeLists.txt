if(SONOTILE_FUZZ)
  add_executable(fuzz_input fuzz_input.cpp)
  target_link_options(fuzz_input PRIVATE -fsanitize=fuzzer)
else()
  # Only so that the linter knows its flags.
  add_library(fuzz_input OBJECT EXCLUDE_FROM_ALL fuzz_input.cpp)
endif()
target_link_libraries(fuzz_input PRIVATE sonotile_cli sonotile_io)
