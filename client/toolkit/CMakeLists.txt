pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# These never print: they give a struct failure.
add_subdirectory(files)
add_subdirectory(results)
add_subdirectory(detector)
add_subdirectory(truth)
add_subdirectory(learning)
add_subdirectory(simulator)
add_subdirectory(picture)
add_subdirectory(validation)
add_subdirectory(show)
