add_library(
  ferry_fortran STATIC
  ferry.f90 ferry_arrays.f90 ferry_c.f90 ferry_events.f90 ferry_exchanges.f90 ferry_exchanges_c.f90
  ferry_handles.f90 ferry_reductions.f90 ferry_transfers.f90)
add_library(ferry::fortran ALIAS ferry_fortran)
set_target_properties(
  ferry_fortran
  PROPERTIES EXPORT_NAME fortran
             POSITION_INDEPENDENT_CODE ON
             Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(
  ferry_fortran
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/modules>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/ferry/fortran>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(ferry_fortran PRIVATE "$<$<Fortran_COMPILER_ID:GNU>:-std=f2018;-Wall>")
target_link_libraries(ferry_fortran PRIVATE ferry::ferry)
