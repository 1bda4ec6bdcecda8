gbts_add_test(test_picture SOURCES test_picture.c LIBRARIES gbts_picture)

foreach(name test_validate test_validate_origins)
    gbts_add_test(${name} SOURCES ${name}.c LIBRARIES gbts_validation)
    add_dependencies(${name} gbtsctl)
endforeach()
