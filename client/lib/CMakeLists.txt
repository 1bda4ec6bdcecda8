file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(gbts SHARED ${sources})
target_link_libraries(gbts PRIVATE gbts_proto PkgConfig::ZMQ Threads::Threads m)
target_link_options(gbts PRIVATE LINKER:--version-script=${exports})
set_target_properties(gbts PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports}
    PUBLIC_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/gbts.h)

add_library(gbts::gbts ALIAS gbts)
# A folder with the public header alone: client.h, beside it here, could hide one of our users' own.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gbts.h ${PROJECT_BINARY_DIR}/include/gbts.h SYMBOLIC)
target_include_directories(gbts INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
