sonotile_add_test(cli_test SOURCES console_test.cpp options_test.cpp LIBRARIES sonotile_cli)
