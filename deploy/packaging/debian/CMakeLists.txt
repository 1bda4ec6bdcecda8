# The Debian packages gbts-client and gbts-daemon, which cpack makes in the build folder.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gbts project <gbts@gbts.invalid>" CACHE STRING "The Debian packages' maintainer")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/complete.cmake)

# Left to itself, CPack takes a lone component for none.
set(CPACK_COMPONENTS_ALL client)
if(GBTS_DAEMON)
    list(APPEND CPACK_COMPONENTS_ALL daemon)
endif()
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)

file(GLOB client_control client/triggers client/p*)
set(CPACK_DEBIAN_CLIENT_PACKAGE_CONTROL_EXTRA ${client_control})
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS gbts-daemon)
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "\
Farm nodes send the lit pixels of collision events to the daemon gbtsd, and
get track seeds back. This package is the client: the library libgbts with its
header, the command line gbtsctl, the protocol's files and the manual. It needs
neither a GPU nor CUDA.")

file(GLOB daemon_control daemon/conffiles daemon/p*)
set(CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA ${daemon_control})
# The unit reloads with gbtsctl. The stand-alone program comes first, so that a container does not get all of systemd.
set(CPACK_DEBIAN_DAEMON_PACKAGE_DEPENDS
    "gbts-client (>= ${PROJECT_VERSION}), systemd-standalone-sysusers | systemd-sysusers | systemd")
if(CMAKE_CUDA_COMPILER_LOADED OR GBTS_HIP OR GBTS_SYCL)
    set(back_ends "It computes on the CPU or, where its driver is installed, on a GPU.")
else()
    set(back_ends "It was built for no GPU, and computes on the CPU only.")
endif()
set(CPACK_DEBIAN_DAEMON_DESCRIPTION "\
Farm nodes send the lit pixels of collision events to the daemon gbtsd, and
get track seeds back. This package is the daemon, with a systemd unit that is
neither enabled nor started: it first needs the geometry of a detector.
${back_ends}")

include(CPack)
