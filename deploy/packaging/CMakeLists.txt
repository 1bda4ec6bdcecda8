# What is installed, and where, in the components "client" and "daemon".
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)
set(proto_dir ${CMAKE_INSTALL_DATADIR}/gbts/proto)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gbts)

install(TARGETS gbts EXPORT gbts INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT gbts NAMESPACE gbts:: FILE gbts-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(gbts-config.cmake.in gbts-config.cmake INSTALL_DESTINATION ${package_dir} PATH_VARS proto_dir)
write_basic_package_version_file(gbts-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gbts-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gbts-config-version.cmake
    DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/ DESTINATION ${proto_dir} FILES_MATCHING PATTERN *.proto)
