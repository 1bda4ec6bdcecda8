# Every build compiles the targets, so that they keep up with the code. Only tests/fuzz/run's build links them.
add_library(gbts_fuzz_harness STATIC harness.c)
target_link_libraries(gbts_fuzz_harness PUBLIC gbts_proto)
add_custom_target(fuzzers)

function(gbts_add_fuzzer name)
    if(GBTS_SANITIZE MATCHES "fuzzer")
        add_executable(fuzz_${name} fuzz_${name}.c)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers fuzz_${name})
    else()
        add_library(fuzz_${name} OBJECT fuzz_${name}.c)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE gbts_fuzz_harness ${ARGN})
endfunction()

find_package(ZLIB REQUIRED)
gbts_add_fuzzer(tables gbts_learning gbts_validation ZLIB::ZLIB)
gbts_add_fuzzer(geometry gbts_feed)
gbts_add_fuzzer(requests gbts_server)
gbts_add_fuzzer(files gbts_server gbts_files ZLIB::ZLIB)
# The library exports only its public functions, so this target takes its objects.
gbts_add_fuzzer(replies $<TARGET_OBJECTS:gbts> PkgConfig::ZMQ Threads::Threads)
add_dependencies(fuzz_replies gbts)
