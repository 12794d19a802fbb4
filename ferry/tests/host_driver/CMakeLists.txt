add_library(ferry_host_driver SHARED devices.cpp graphs.cpp kernels.cpp memory.cpp own_kernels.cpp
                                     streams.cpp)
target_include_directories(ferry_host_driver PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ferry_host_driver PRIVATE -pthread ${CMAKE_DL_LIBS})
# The kernels move data through pointers of whatever type has the right size.
set_source_files_properties(own_kernels.cpp PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)
set_target_properties(
  ferry_host_driver
  PROPERTIES OUTPUT_NAME cuda
             SUFFIX .so.1
             CXX_VISIBILITY_PRESET hidden
             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/emulator)
