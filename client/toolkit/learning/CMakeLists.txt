file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_learning STATIC ${sources})
target_link_libraries(gbts_learning PUBLIC gbts_truth gbts_detector gbts_files gbts_proto m)
