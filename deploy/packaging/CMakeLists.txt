# What is installed, and where, in the components "client" and "daemon". Only the unit names the prefix, so that the
# installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(root ${PROJECT_SOURCE_DIR})
set(built ${CMAKE_CURRENT_BINARY_DIR})
set(proto_dir ${CMAKE_INSTALL_DATADIR}/gbts/proto)
set(doc_dir ${CMAKE_INSTALL_DATAROOTDIR}/doc/gbts)

# The way from one installed folder to another. Each is absolute, or starts at the prefix.
function(path_between result from to)
    cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(RELATIVE_PATH to BASE_DIRECTORY ${from} OUTPUT_VARIABLE ${result})
    set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# NAME is a program, or libgbts. make-pages reads SOURCE, which is that program or the library's header.
function(install_man_pages name source)
    string(TIMESTAMP date %Y-%m-%d UTC)
    file(GLOB tools man/*)
    add_custom_command(
        OUTPUT ${name}-man.stamp
        COMMAND ${CMAKE_COMMAND} -E rm -rf man/${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/make-pages ${source} man/${name} ${PROJECT_VERSION} ${date}
        COMMAND ${CMAKE_COMMAND} -E touch ${name}-man.stamp
        DEPENDS ${source} ${tools}
        COMMENT "Making the man pages of ${name}"
        VERBATIM)
    add_custom_target(${name}_man ALL DEPENDS ${name}-man.stamp)
    install(DIRECTORY ${built}/man/${name}/ DESTINATION ${CMAKE_INSTALL_MANDIR})
endfunction()

function(install_program name)
    install(TARGETS ${name})
    install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ${name})
    # The pages come from running the program.
    if(NOT CMAKE_CROSSCOMPILING AND NOT GBTS_SANITIZE)
        install_man_pages(${name} $<TARGET_FILE:${name}>)
    endif()
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)

install(TARGETS gbts EXPORT gbts INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${root}/proto/detector.proto ${root}/proto/service.proto DESTINATION ${proto_dir})
install_man_pages(libgbts ${root}/client/lib/gbts.h)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gbts)
install(EXPORT gbts NAMESPACE gbts:: FILE gbts-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(gbts-config.cmake.in gbts-config.cmake INSTALL_DESTINATION ${package_dir} PATH_VARS proto_dir)
write_basic_package_version_file(gbts-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${built}/gbts-config.cmake ${built}/gbts-config-version.cmake DESTINATION ${package_dir})

path_between(pc_to_prefix ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
path_between(prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_LIBDIR})
path_between(prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_INCLUDEDIR})
path_between(prefix_to_proto ${CMAKE_INSTALL_PREFIX} ${proto_dir})
configure_file(gbts.pc.in gbts.pc @ONLY)
install(FILES ${built}/gbts.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Laid out as in the source, so that the links between the pages hold.
path_between(doc_to_proto ${doc_dir} ${proto_dir})
file(CREATE_LINK ${doc_to_proto} ${built}/proto SYMBOLIC)
install(FILES ${root}/README.md ${root}/LICENSE ${built}/proto DESTINATION ${doc_dir})
path_between(doc_to_include ${doc_dir}/client/lib ${CMAKE_INSTALL_INCLUDEDIR})
file(CREATE_LINK ${doc_to_include}/gbts.h ${built}/gbts.h SYMBOLIC)
install(FILES ${built}/gbts.h DESTINATION ${doc_dir}/client/lib)
install(DIRECTORY ${root}/docs DESTINATION ${doc_dir})
install(DIRECTORY ${root}/client/examples DESTINATION ${doc_dir}/client
    PATTERN __pycache__ EXCLUDE PATTERN .*_cache EXCLUDE PATTERN build EXCLUDE)
install(DIRECTORY ../haproxy ../kubernetes ../monitoring ../systemd DESTINATION ${doc_dir}/deploy)

if(GBTS_CLI)
    path_between(bin_to_lib ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
    set_property(TARGET gbtsctl APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})
    install_program(gbtsctl)
endif()

if(GBTS_DAEMON)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME daemon)
    install_program(gbtsd)
    # systemd looks in lib, whatever the folder for libraries is called.
    install(FILES ../systemd/gbts.sysusers DESTINATION lib/sysusers.d RENAME gbts.conf)
    configure_file(install-unit.cmake.in install-unit.cmake @ONLY)
    install(SCRIPT ${built}/install-unit.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND GBTS_CLI)
    add_subdirectory(debian)
endif()
