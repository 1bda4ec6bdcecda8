file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_validation STATIC ${sources})
target_link_libraries(gbts_validation PUBLIC gbts_truth gbts_detector gbts_files gbts_picture gbts_proto m)
