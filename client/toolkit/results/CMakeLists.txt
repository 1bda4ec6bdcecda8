file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_results STATIC ${sources})
target_link_libraries(gbts_results PUBLIC gbts_files gbts_proto m)
