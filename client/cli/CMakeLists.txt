pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_subdirectory(files)
add_subdirectory(detector)
add_subdirectory(simulator)
add_subdirectory(picture)
add_subdirectory(validation)

file(GLOB sources CONFIGURE_DEPENDS *.c bench/*.c commands/*.c remote/*.c show/*.c watch/*.c)
add_executable(gbtsctl ${sources})
target_link_libraries(gbtsctl
    PRIVATE gbts gbts_validation gbts_simulator gbts_detector gbts_files gbts_proto PkgConfig::JANSSON Threads::Threads m)
