foreach(name table event_files geometry simulator score)
    gbts_add_test(test_${name} SOURCES test_${name}.c LIBRARIES gbts_simulator gbts_truth)
endforeach()

gbts_add_test(test_detector_commands SOURCES test_detector_commands.c LIBRARIES gbts_files)
add_dependencies(test_detector_commands gbtsctl)

foreach(name tables learning any_detector units field_map)
    gbts_add_test(test_${name} SOURCES test_${name}.c LIBRARIES gbts_feed)
    add_dependencies(test_${name} gbtsctl)
endforeach()

find_package(ZLIB REQUIRED)
foreach(name acts_detector acts_truth json_geometry json_scan traccc_conditions)
    gbts_add_test(test_${name} SOURCES test_${name}.c LIBRARIES gbts_detector ZLIB::ZLIB)
    add_dependencies(test_${name} gbtsctl gbtsd)
endforeach()

gbts_add_test(test_event_sources SOURCES test_event_sources.c LIBRARIES gbts_files ZLIB::ZLIB)

gbts_add_test(test_acts_parameters SOURCES test_acts_parameters.c LIBRARIES gbts_results)
