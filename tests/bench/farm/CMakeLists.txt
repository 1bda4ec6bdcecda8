add_library(gbts_crowd STATIC crowd.c connection_bare.c connection_library.c request_mix.c mixture.c)
target_link_libraries(gbts_crowd PUBLIC gbts_remote gbts_bench_support PkgConfig::ZMQ)

add_executable(gbts-farm-load main.c)
target_link_libraries(gbts-farm-load PRIVATE gbts_crowd)
