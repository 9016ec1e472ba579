# What an installation holds besides the targets, and the Debian package of it all.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(worldd-ecs.pc.in worldd-ecs.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/worldd-ecs.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/worldd)
configure_package_config_file(worldd-config.cmake.in worldd-config.cmake
  INSTALL_DESTINATION ${config_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(worldd-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/worldd-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/worldd-config-version.cmake DESTINATION ${config_folder})

if(NOT WORLDD_DAEMON)
  return()
endif()

install(FILES worldd.service DESTINATION lib/systemd/system)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/worldd
  PATTERN *.so EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The worldd project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "server for game worlds")
set(CPACK_PACKAGE_DESCRIPTION "The daemon, worldctl, example games, the ECS library and the C SDK.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only a cluster loads it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libpq5)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libmsgpack-c-dev | libmsgpack-dev, libssl-dev, pkgconf")
include(CPack)
