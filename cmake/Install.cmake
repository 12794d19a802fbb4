# What `cmake --install`, `cpack` and the wheel hold. Every part finds the others from its own
# place, so an installation can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(Notices)

# Installs launchers under the names of k-Wave's binaries. Further arguments go to install().
function(sonotile_install_kwave_names component folder commands)
  cmake_path(RELATIVE_PATH commands BASE_DIRECTORY ${folder} OUTPUT_VARIABLE to_commands)
  set(flavours CUDA OMP)
  set(backends gpu cpu)
  foreach(flavour backend IN ZIP_LISTS flavours backends)
    set(launcher ${PROJECT_BINARY_DIR}/launchers/${component}/kspaceFirstOrder-${flavour})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/launchers/kspaceFirstOrder.in ${launcher} @ONLY)
    install(PROGRAMS ${launcher} DESTINATION ${folder} COMPONENT ${component} ${ARGN})
  endforeach()
endfunction()

# Installs FOLDER/NAME as a relative link to TARGET.
function(sonotile_install_link folder name target)
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY ${folder})
  set(link ${PROJECT_BINARY_DIR}/launchers/links/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/launchers/links)
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${folder} COMPONENT sonotile)
endfunction()

if(IS_ABSOLUTE ${CMAKE_INSTALL_BINDIR} OR IS_ABSOLUTE ${CMAKE_INSTALL_DATADIR}
   OR IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR})
  set(commands ${CMAKE_INSTALL_FULL_BINDIR})
  set(data ${CMAKE_INSTALL_FULL_DATADIR}/sonotile)
  set(libraries ${CMAKE_INSTALL_FULL_LIBDIR})
else()
  set(commands ${CMAKE_INSTALL_BINDIR})
  set(data ${CMAKE_INSTALL_DATADIR}/sonotile)
  set(libraries ${CMAKE_INSTALL_LIBDIR})
endif()
install(TARGETS sonotile COMPONENT sonotile)
sonotile_install_kwave_names(sonotile ${data}/matlab ${commands})
install(FILES matlab/sonotileDiffusion.m DESTINATION ${data}/matlab COMPONENT sonotile)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sonotile COMPONENT sonotile)
install(DIRECTORY ${notices} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sonotile COMPONENT sonotile)

# The library, for find_package(sonotile).
install(TARGETS sonotile_library EXPORT sonotile COMPONENT sonotile)
install(DIRECTORY include/sonotile TYPE INCLUDE COMPONENT sonotile)
install(EXPORT sonotile NAMESPACE sonotile:: FILE sonotile-config.cmake
        DESTINATION ${libraries}/cmake/sonotile COMPONENT sonotile)
write_basic_package_version_file(sonotile-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sonotile-config-version.cmake
        DESTINATION ${libraries}/cmake/sonotile COMPONENT sonotile)

# The Python package finds the programs and the library through links, at the places that they have in the wheel.
install(DIRECTORY python/sonotile DESTINATION ${data}/python
        COMPONENT sonotile PATTERN __pycache__ EXCLUDE)
sonotile_install_link(${data}/python/sonotile bin ${commands})
sonotile_install_link(${data}/python/sonotile matlab ${data}/matlab)
sonotile_install_link(${data}/python/sonotile lib ${libraries})
foreach(module IN LISTS python_modules)
  install(TARGETS ${module} DESTINATION ${data}/python/sonotile COMPONENT sonotile)
  install(TARGETS ${module} DESTINATION sonotile COMPONENT wheel EXCLUDE_FROM_ALL)
endforeach()
# The binary runs that package for `sonotile plot` and `plan`, in the build folder too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/sonotile)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/python ${PROJECT_BINARY_DIR}/share/sonotile/python SYMBOLIC)

# The part of the Python package that is not Python, below site-packages.
install(TARGETS sonotile DESTINATION sonotile/libexec COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS sonotile_library DESTINATION sonotile/lib COMPONENT wheel EXCLUDE_FROM_ALL)
install(PROGRAMS cmake/launchers/sonotile DESTINATION sonotile/bin COMPONENT wheel EXCLUDE_FROM_ALL)
sonotile_install_kwave_names(wheel sonotile/matlab sonotile/bin EXCLUDE_FROM_ALL)
install(FILES matlab/sonotileDiffusion.m DESTINATION sonotile/matlab COMPONENT wheel EXCLUDE_FROM_ALL)
# The package in the build folder has those launchers too.
file(COPY ${PROJECT_BINARY_DIR}/launchers/wheel/ DESTINATION ${PROJECT_BINARY_DIR}/python/sonotile/matlab)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/matlab/sonotileDiffusion.m
     ${PROJECT_BINARY_DIR}/python/sonotile/matlab/sonotileDiffusion.m SYMBOLIC)
install(DIRECTORY ${notices} DESTINATION sonotile COMPONENT wheel EXCLUDE_FROM_ALL)
if(TARGET ferry_tool)
  install(TARGETS ferry_tool DESTINATION sonotile/bin COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
if(SKBUILD)
  target_link_options(ferry_tool PRIVATE -static-libstdc++ -static-libgcc)
  # Where NVIDIA's wheels put NCCL and cuFile.
  set(wheels $ORIGIN/../../nvidia)
  set_target_properties(sonotile sonotile_library ferry_tool PROPERTIES
    INSTALL_RPATH "${wheels}/nccl/lib;${wheels}/cu13/lib;${wheels}/cufile/lib")
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME sonotile-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
