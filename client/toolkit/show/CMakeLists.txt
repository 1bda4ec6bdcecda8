file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_show STATIC ${sources})
target_link_libraries(gbts_show PUBLIC gbts_validation gbts_picture gbts_detector m)
