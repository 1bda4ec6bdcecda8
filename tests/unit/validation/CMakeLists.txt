gbts_add_test(test_picture SOURCES test_picture.c LIBRARIES gbts_picture)

gbts_add_test(test_validate SOURCES test_validate.c LIBRARIES gbts_validation)
add_dependencies(test_validate gbtsctl)
