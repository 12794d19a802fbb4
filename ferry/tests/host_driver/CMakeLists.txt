add_library(ferry_host_driver SHARED devices.cpp kernels.cpp memory.cpp streams.cpp)
target_include_directories(ferry_host_driver PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ferry_host_driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(
  ferry_host_driver
  PROPERTIES OUTPUT_NAME cuda
             SUFFIX .so.1
             CXX_VISIBILITY_PRESET hidden
             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/emulator)
