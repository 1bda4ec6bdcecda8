add_subdirectory(client)
add_subdirectory(daemon)
add_subdirectory(physics)
add_subdirectory(seeing)
add_subdirectory(farm)

if(PYTHON3)
    add_test(NAME test_tutorial COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/test_tutorial.py ${PROJECT_BINARY_DIR})
endif()
