add_library(gbts_test_daemon STATIC ../support/daemon.c)
target_link_libraries(gbts_test_daemon PUBLIC gbts_test_support)

add_subdirectory(client)
add_subdirectory(daemon)
add_subdirectory(physics)
add_subdirectory(seeing)
add_subdirectory(farm)

find_program(PYTHON3 python3)
if(PYTHON3)
    add_test(NAME test_tutorial COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/test_tutorial.py ${PROJECT_BINARY_DIR})
endif()
