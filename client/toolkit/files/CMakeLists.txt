find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gbts_files STATIC ${sources})
target_link_libraries(gbts_files PUBLIC gbts_proto PRIVATE ZLIB::ZLIB ${CSV_LIBRARY} m)
