add_library(gbts_test_skipped_stage STATIC skipped_stage.c)

add_executable(gbtsd_skipping ${PROJECT_SOURCE_DIR}/server/main.c skipping_engine.c)
target_link_libraries(gbtsd_skipping PRIVATE gbts_test_skipped_stage gbts_server)
target_link_options(gbtsd_skipping PRIVATE LINKER:--wrap=engine_create,--wrap=engine_backend_facts)

if(CMAKE_CUDA_COMPILER_LOADED)
    gbts_add_wrapped_daemon(gbtsd_faulty faulty_engine.cu)

    add_library(gbts_old_driver SHARED old_driver.c)
    set_target_properties(gbts_old_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
