# Sets `notices` to a folder of the licences of the libraries that are compiled into the programs.
# They are copied from this machine's packages, so they are those of the versions that were used.
set(notices ${PROJECT_BINARY_DIR}/licenses)
set(SONOTILE_NOTICES "" CACHE PATH "The licences, if the libraries are not this machine's")
if(SONOTILE_NOTICES)
  file(COPY ${SONOTILE_NOTICES}/ DESTINATION ${notices})
  return()
endif()

# The further arguments are patterns of files, of which the first to match is taken.
function(sonotile_notice library)
  foreach(pattern IN LISTS ARGN)
    file(GLOB found ${pattern})
    if(found)
      list(GET found 0 notice)
      configure_file(${notice} ${notices}/${library}.txt COPYONLY)
      return()
    endif()
  endforeach()
  message(WARNING "The licence of ${library} was not found. "
                  "Put it in ${notices} before you pass an installation on.")
endfunction()

set(debian /usr/share/doc)
set(fedora /usr/share/licenses)
file(MAKE_DIRECTORY ${notices})
sonotile_notice(hdf5 ${SONOTILE_HDF5_INCLUDE}/../share/COPYING ${SONOTILE_HDF5_INCLUDE}/../share/LICENSE
                ${debian}/libhdf5-dev/copyright ${fedora}/hdf5/*)
if(SONOTILE_AEC_ARCHIVE)
  sonotile_notice(libaec ${debian}/libaec-dev/copyright ${fedora}/libaec/*)
endif()
sonotile_notice(zlib ${debian}/zlib1g-dev/copyright ${fedora}/zlib*/*)
sonotile_notice(fmt ${debian}/libfmt-dev/copyright ${fedora}/fmt/*)
sonotile_notice(nlohmann-json ${debian}/nlohmann-json3-dev/copyright ${fedora}/json-devel/*)
if(nanobind_folder)
  sonotile_notice(nanobind ${nanobind_folder}/../nanobind-*.dist-info/licenses/LICENSE ${nanobind_folder}/LICENSE)
endif()
sonotile_notice(xxhash ${debian}/libxxhash-dev/copyright ${fedora}/xxhash-libs/*)
sonotile_notice(libstdc++-and-libgcc ${debian}/libstdc++-*-dev/copyright ${fedora}/libgcc/COPYING.RUNTIME)
