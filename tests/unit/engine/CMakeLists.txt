add_library(gbts_test_engine_fixture STATIC lanes/backend.c lanes/coroutines.c samples.c volley.c wear.c mixed_batch.c
    engine_fixture.c)
target_link_libraries(gbts_test_engine_fixture PUBLIC gbts_feed gbts_test_support)

foreach(name bad_events buffers calibrations clusters coroutines dead_regions dense detector jets joins limits no_field
        options proof reference regions rounds same_bytes seeds sieve trackml wavefronts work)
    gbts_add_test(test_engine_${name} SOURCES test_${name}.c LIBRARIES gbts_test_engine_fixture)
    set_tests_properties(test_engine_${name} PROPERTIES LABELS engine)
endforeach()

target_link_libraries(test_engine_proof PRIVATE gbts_test_skipped_stage)

file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.c)
target_sources(test_engine_reference PRIVATE trace.c ${reference_sources})

# Its own copy of the shuffled lanes takes the place of the library's.
target_sources(test_engine_wavefronts PRIVATE lanes/backend.c)
target_compile_definitions(test_engine_wavefronts PRIVATE GBTS_LANES_HEADER="tests/unit/engine/lanes/wavefronts.h")
