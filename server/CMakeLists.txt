add_library(gbts_detector_files STATIC config/detector_files.c)
target_link_libraries(gbts_detector_files PUBLIC gbts_engine gbts_proto)

pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
option(GBTS_SYSTEMD "Tell systemd of readiness and progress when libsystemd is found" ON)
if(GBTS_SYSTEMD)
    pkg_check_modules(SYSTEMD IMPORTED_TARGET libsystemd)
else()
    # An earlier run may have found it.
    unset(SYSTEMD_FOUND CACHE)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(main|detector_files)\\.c$")
add_library(gbts_server STATIC ${sources})
target_link_libraries(gbts_server
    PUBLIC gbts_detector_files PkgConfig::ZMQ PkgConfig::LIBUV Threads::Threads
    PRIVATE PkgConfig::INIH PkgConfig::MICROHTTPD ${CMAKE_DL_LIBS})
# jemalloc is for the pool of frames alone. The system's libraries come before it, so that theirs stay malloc and new.
target_link_libraries(gbts_server
    PRIVATE -Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,-lc,--pop-state PkgConfig::JEMALLOC)
set_source_files_properties(transport/malloc_hook.c transport/wait_hook.c
    PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin;-O2")
if(SYSTEMD_FOUND)
    target_compile_definitions(gbts_server PRIVATE GBTS_HAVE_SYSTEMD)
    target_link_libraries(gbts_server PRIVATE PkgConfig::SYSTEMD)
endif()

# Only the libraries call it, so nothing else would take it out of the archive.
target_link_options(gbts_server INTERFACE LINKER:--undefined=gbts_wait_hook)

add_executable(gbtsd main.c)
target_link_libraries(gbtsd PRIVATE gbts_server)
