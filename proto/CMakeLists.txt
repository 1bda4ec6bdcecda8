# protobuf-c 1.5 is a plug-in of protoc. Older ones bring protoc-c, which takes the same options, and may lack protoc.
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)
find_program(PROTOC NAMES protoc protoc-c NAMES_PER_DIR REQUIRED)

set(generated_root ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_root}/proto)
set(schemas ${CMAKE_CURRENT_SOURCE_DIR}/detector.proto ${CMAKE_CURRENT_SOURCE_DIR}/service.proto)
set(generated
    ${generated_root}/proto/detector.pb-c.c ${generated_root}/proto/detector.pb-c.h
    ${generated_root}/proto/service.pb-c.c ${generated_root}/proto/service.pb-c.h)
add_custom_command(
    OUTPUT ${generated}
    COMMAND ${PROTOC} --plugin=protoc-gen-c=${PROTOC_GEN_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}
        --c_out=${generated_root}/proto ${schemas}
    DEPENDS ${schemas} ${PROTOC_GEN_C})

file(GLOB sources CONFIGURE_DEPENDS *.c support/*.c)
add_library(gbts_proto STATIC ${generated} ${sources})
target_include_directories(gbts_proto SYSTEM PUBLIC ${generated_root})
target_link_libraries(gbts_proto PUBLIC PkgConfig::PROTOBUF_C m PRIVATE PkgConfig::ZMQ)
