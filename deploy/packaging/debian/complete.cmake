# cpack runs this between installing and packing.
foreach(component IN LISTS CPACK_COMPONENTS_ALL)
    execute_process(
        COMMAND ${CMAKE_CURRENT_LIST_DIR}/complete ${component} ${CPACK_TEMPORARY_DIRECTORY}/${component}
            ${CPACK_PACKAGE_VERSION} ${CPACK_PACKAGE_CONTACT}
        COMMAND_ERROR_IS_FATAL ANY)
endforeach()
