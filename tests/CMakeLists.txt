pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
find_program(PYTHON3 python3)

add_library(gbts_test_support STATIC
    support/command.c support/daemon.c support/process.c support/program.c support/runner.c support/scratch.c)
target_link_libraries(gbts_test_support PUBLIC PkgConfig::CHECK PkgConfig::JANSSON m)
target_compile_definitions(gbts_test_support PRIVATE GBTS_SANITIZERS="${GBTS_SANITIZE}")

# Without Check, so that benchmarks and fuzz targets can use it too.
add_library(gbts_feed STATIC support/feed.c support/snapshot.c)
target_link_libraries(gbts_feed PUBLIC gbts_detector_files gbts_simulator gbts_truth gbts_detector gbts_files)

# gbts_add_test(NAME SOURCES ... LIBRARIES ...): one Check program, run from the project's root.
function(gbts_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${test_SOURCES})
    target_link_libraries(${name} PRIVATE gbts_test_support ${test_LIBRARIES})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# gbts_add_wrapped_daemon(NAME SOURCE): gbtsd, with its calls of engine_run sent to the wrapper in SOURCE.
function(gbts_add_wrapped_daemon name source)
    add_executable(${name} ${PROJECT_SOURCE_DIR}/server/main.c ${source})
    target_link_libraries(${name} PRIVATE gbts_server)
    target_link_options(${name} PRIVATE LINKER:--wrap=engine_run)
endfunction()

add_subdirectory(unit)
add_subdirectory(faults)
add_subdirectory(service)
add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(threads)
add_subdirectory(python)

# It runs none of this build's programs, so a sanitizer would add nothing.
if(PYTHON3 AND NOT GBTS_SANITIZE)
    add_test(NAME test_systems COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/install/test_systems.py)
    set_tests_properties(test_systems PROPERTIES LABELS soak)
endif()
