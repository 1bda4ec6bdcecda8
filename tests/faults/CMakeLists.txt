gbts_add_wrapped_daemon(gbtsd_faulty faulty_engine.cu)

add_library(gbts_old_driver SHARED old_driver.c)
set_target_properties(gbts_old_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
