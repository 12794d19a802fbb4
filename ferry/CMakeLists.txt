cmake_minimum_required(VERSION 3.22)
project(
  ferry
  VERSION 0.1.0
  DESCRIPTION "Moves GPU data by the best path, and says which one ran"
  LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>")
  include(CTest)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(CUDAToolkit QUIET)

add_subdirectory(src)
add_subdirectory(tool)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
