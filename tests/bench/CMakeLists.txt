# These parse their command lines as gbtsctl does.
add_library(gbts_bench_support INTERFACE)
target_link_libraries(gbts_bench_support INTERFACE gbts_console gbts_feed)

add_executable(gbts-engine-bench engine_bench.c driver.c event_set.c)
target_link_libraries(gbts-engine-bench PRIVATE gbts_bench_support)

add_executable(gbts-loss-table losses/main.c losses/losses.c)
target_link_libraries(gbts-loss-table PRIVATE gbts_bench_support)

add_executable(gbts-bare-bench bare_bench.c)
target_link_libraries(gbts-bare-bench PRIVATE gbts_bench_support gbts_remote gbts_server)

add_subdirectory(farm)

if(PYTHON3)
    add_test(NAME test_bench_scripts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_scripts ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    add_test(NAME test_bench_plot COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_plot ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    set_tests_properties(test_bench_plot PROPERTIES LABELS pip SKIP_RETURN_CODE 77)
endif()

# The library exports only its public functions, so this takes its objects.
add_executable(gbts-encode-bench encode_bench.c $<TARGET_OBJECTS:gbts>)
target_link_libraries(gbts-encode-bench PRIVATE gbts_bench_support PkgConfig::ZMQ Threads::Threads)
