file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_truth STATIC ${sources})
target_link_libraries(gbts_truth PUBLIC gbts_detector gbts_files gbts_proto m)
