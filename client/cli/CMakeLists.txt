pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# The programs of tests/bench link these two as well.
add_library(gbts_console STATIC clock.c interruption.c message.c options.c output.c progress.c report.c terminal.c)
target_link_libraries(gbts_console PUBLIC gbts_files PkgConfig::JANSSON m)

file(GLOB sources CONFIGURE_DEPENDS bench/*.c remote/*.c watch/*.c)
add_library(gbts_remote STATIC ${sources})
target_link_libraries(gbts_remote PUBLIC gbts gbts_console gbts_results Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS calibrate/*.c commands/*.c)
add_executable(gbtsctl main.c geometry_summary.c ${sources})
target_link_libraries(gbtsctl PRIVATE gbts_remote gbts_calibration gbts_learning gbts_show gbts_simulator gbts_validation)
