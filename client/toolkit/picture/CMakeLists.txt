file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_picture STATIC ${sources})
target_link_libraries(gbts_picture PUBLIC m)
