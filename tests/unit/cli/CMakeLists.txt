add_library(gbts_test_sample STATIC sample.c)
target_link_libraries(gbts_test_sample PUBLIC gbts_test_support)

foreach(name table event_files geometry simulator score)
    gbts_add_test(test_${name} SOURCES test_${name}.c LIBRARIES gbts_test_sample gbts_simulator)
endforeach()

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
gbts_add_test(test_detector_commands
    SOURCES test_detector_commands.c ${PROJECT_SOURCE_DIR}/tests/service/client/command.c
    LIBRARIES gbts_test_sample gbts_files PkgConfig::JANSSON)
add_dependencies(test_detector_commands gbtsctl)

foreach(name tables learning any_detector)
    gbts_add_test(test_${name} SOURCES test_${name}.c ${PROJECT_SOURCE_DIR}/tests/service/client/command.c
        LIBRARIES gbts_test_sample gbts_rig PkgConfig::JANSSON)
    add_dependencies(test_${name} gbtsctl)
endforeach()

find_package(ZLIB REQUIRED)
foreach(name acts_detector acts_truth)
    gbts_add_test(test_${name} SOURCES test_${name}.c ${PROJECT_SOURCE_DIR}/tests/service/client/command.c
        LIBRARIES gbts_test_sample gbts_test_daemon gbts_detector PkgConfig::JANSSON ZLIB::ZLIB)
    add_dependencies(test_${name} gbtsctl gbtsd)
endforeach()

find_package(ZLIB REQUIRED)
gbts_add_test(test_event_sources SOURCES test_event_sources.c LIBRARIES gbts_test_sample gbts_files ZLIB::ZLIB)
