add_subdirectory(proto)
add_subdirectory(engine)
add_subdirectory(server)
add_subdirectory(cli)
add_subdirectory(validation)

if(PYTHON3)
    add_test(NAME test_layout COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/test_layout.py)
endif()
