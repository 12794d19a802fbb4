# Lists the extension modules' targets in `modules`. There is one, _core, if Python has its headers and nanobind. From Python 3.12 on, one module
# serves every later version.
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.26)
  set(stable_abi OPTIONAL_COMPONENTS Development.SABIModule)
endif()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${stable_abi})
if(Python_FOUND AND NOT nanobind_ROOT)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT Python_FOUND OR NOT nanobind_ROOT)
  message(WARNING "The Python interface is not built, since it needs Python's headers and nanobind.")
  return()
endif()
find_package(nanobind 2.12 CONFIG REQUIRED)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${CMAKE_CURRENT_LIST_DIR}/core.cpp)
set(modules _core)
foreach(runtime nanobind-static nanobind-static-abi3)
  if(TARGET ${runtime})
    target_compile_options(${runtime} PRIVATE -w)
  endif()
endforeach()

# A release also carries a module for each older Python, so that one wheel serves them all.
set(SONOTILE_OLDER_PYTHONS "" CACHE STRING "Include folders of Pythons before 3.12, named python3.N")
foreach(headers IN LISTS SONOTILE_OLDER_PYTHONS)
  string(REGEX MATCH "[0-9]+$" minor ${headers})
  set(module _core_3${minor})
  add_library(${module} MODULE ${CMAKE_CURRENT_LIST_DIR}/core.cpp ${NB_DIR}/src/nb_combined.cpp)
  target_include_directories(${module} SYSTEM PRIVATE
    ${headers} ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include)
  target_compile_options(${module} PRIVATE -O1 -fno-strict-aliasing -fvisibility=hidden -w)
  set_target_properties(${module} PROPERTIES
    PREFIX "" OUTPUT_NAME _core SUFFIX .cpython-3${minor}-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.so)
  list(APPEND modules ${module})
endforeach()
