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

option(FERRY_TOOL "Build the ferry tool, which needs CLI11, fmt and nlohmann_json" ON)
option(FERRY_FORTRAN "Build the Fortran module, if there is a Fortran compiler" ON)

include(CheckLanguage)
include(GNUInstallDirs)
include(cmake/Fatbin.cmake)
find_package(CUDAToolkit QUIET)

add_subdirectory(src)
if(FERRY_TOOL)
  add_subdirectory(tool)
endif()
if(FERRY_FORTRAN)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    include(CheckSourceCompiles)
    check_source_compiles(Fortran "print *, storage_size(1.0)\nerror stop\nend"
                          FERRY_HAVE_FORTRAN_2008 SRC_EXT f90)
  endif()
  if(FERRY_HAVE_FORTRAN_2008)
    add_subdirectory(fortran)
  else()
    message(STATUS "ferry: no Fortran 2008 compiler, so no Fortran module")
  endif()
endif()
include(cmake/Install.cmake)

if(BUILD_TESTING)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
