file(GLOB remote CONFIGURE_DEPENDS ${cli}/bench/*.c ${cli}/remote/*.c)
add_library(gbts_crowd STATIC crowd.c line_bare.c line_library.c menu.c mixture.c ${remote}
    ${cli}/progress.c ${cli}/report.c)
target_link_libraries(gbts_crowd PUBLIC gbts gbts_bench_support PkgConfig::JANSSON PkgConfig::ZMQ Threads::Threads m)

add_executable(gbts-farm-load main.c)
target_link_libraries(gbts-farm-load PRIVATE gbts_crowd)
