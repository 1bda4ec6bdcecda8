file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_simulator STATIC ${sources})
target_link_libraries(gbts_simulator PUBLIC gbts_detector gbts_files gbts_proto m)
