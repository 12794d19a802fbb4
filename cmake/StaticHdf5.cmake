# Defines sonotile::hdf5: HDF5 and its compressors as static archives, so that the binary starts on
# a machine without them. Set HDF5_ROOT to use a build of your own.
include_guard(GLOBAL)

find_package(Threads REQUIRED)

find_path(SONOTILE_HDF5_INCLUDE hdf5.h
  HINTS ${HDF5_ROOT} ENV HDF5_ROOT PATH_SUFFIXES include/hdf5/serial hdf5/serial include)
find_library(SONOTILE_HDF5_ARCHIVE NAMES libhdf5_serial.a libhdf5.a NAMES_PER_DIR
  HINTS ${HDF5_ROOT} ENV HDF5_ROOT PATH_SUFFIXES lib lib64)
find_library(SONOTILE_ZLIB_ARCHIVE libz.a)
if(NOT SONOTILE_HDF5_INCLUDE OR NOT SONOTILE_HDF5_ARCHIVE OR NOT SONOTILE_ZLIB_ARCHIVE)
  message(FATAL_ERROR "Static HDF5 and zlib are needed: install libhdf5-dev and zlib1g-dev")
endif()

add_library(sonotile_hdf5 STATIC ${PROJECT_SOURCE_DIR}/src/io/hdf5_without_s3.cpp)
add_library(sonotile::hdf5 ALIAS sonotile_hdf5)
target_include_directories(sonotile_hdf5 SYSTEM PUBLIC ${SONOTILE_HDF5_INCLUDE})
# This archive comes before HDF5's, and the linker is told to take its one symbol first.
target_link_options(sonotile_hdf5 INTERFACE LINKER:--undefined=H5FD_ros3_init)
target_link_libraries(sonotile_hdf5 INTERFACE ${SONOTILE_HDF5_ARCHIVE})

file(STRINGS ${SONOTILE_HDF5_INCLUDE}/H5pubconf.h hdf5_has_szip REGEX "^#define H5_HAVE_FILTER_SZIP")
if(hdf5_has_szip)
  find_library(SONOTILE_SZIP_ARCHIVE libsz.a)
  find_library(SONOTILE_AEC_ARCHIVE libaec.a)
  if(NOT SONOTILE_SZIP_ARCHIVE OR NOT SONOTILE_AEC_ARCHIVE)
    message(FATAL_ERROR "This HDF5 needs static szip and aec: install libaec-dev")
  endif()
  target_link_libraries(sonotile_hdf5 INTERFACE ${SONOTILE_SZIP_ARCHIVE} ${SONOTILE_AEC_ARCHIVE})
endif()
target_link_libraries(sonotile_hdf5
  INTERFACE ${SONOTILE_ZLIB_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS} m)
