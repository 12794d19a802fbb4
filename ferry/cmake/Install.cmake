include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ferry)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
# The pkg-config files find the rest from their own place, so an install can be moved.
file(RELATIVE_PATH pkgconfig_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})

install(TARGETS ferry ferry_shared EXPORT ferry COMPONENT ferry)
# -lferry would find the shared library, which lacks the C++ interface and is not on the loader's
# path. So pkg-config gives the static one by a second name.
file(CREATE_LINK libferry.a ${PROJECT_BINARY_DIR}/libferry_static.a SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/libferry_static.a TYPE LIB COMPONENT ferry)
install(DIRECTORY include/ferry TYPE INCLUDE COMPONENT ferry)
configure_file(cmake/ferry.pc.in ferry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ferry.pc DESTINATION ${pkgconfig_dir} COMPONENT ferry)

if(TARGET ferry_tool)
  install(TARGETS ferry_tool COMPONENT ferry)
endif()

if(TARGET ferry_fortran)
  install(TARGETS ferry_fortran EXPORT ferry COMPONENT ferry)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/fortran/modules/
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ferry/fortran COMPONENT ferry)
  configure_file(cmake/ferry-fortran.pc.in ferry-fortran.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/ferry-fortran.pc DESTINATION ${pkgconfig_dir} COMPONENT ferry)
endif()

install(EXPORT ferry NAMESPACE ferry:: FILE ferryConfig.cmake DESTINATION ${package_dir}
        COMPONENT ferry)
write_basic_package_version_file(ferryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ferryConfigVersion.cmake DESTINATION ${package_dir}
        COMPONENT ferry)
