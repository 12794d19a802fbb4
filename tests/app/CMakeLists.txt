sonotile_add_test(app_test SOURCES checksum_test.cpp decisions_test.cpp large_output_test.cpp
  LIBRARIES sonotile_app)
