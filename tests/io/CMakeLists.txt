sonotile_add_test(io_test SOURCES files_test.cpp rules_test.cpp LIBRARIES sonotile_io sonotile::hdf5)
