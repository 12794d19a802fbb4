sonotile_add_test(fft_test SOURCES fft_test.cpp LIBRARIES sonotile_base)
