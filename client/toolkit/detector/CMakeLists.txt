find_package(ZLIB REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_detector STATIC ${sources})
target_link_libraries(gbts_detector PUBLIC gbts_files gbts_proto m PRIVATE PkgConfig::JANSSON ZLIB::ZLIB)
