add_library(gbts_test_study STATIC sample.c study.c)
target_link_libraries(gbts_test_study PUBLIC gbts_test_fixture)

foreach(name test_physics_simulated test_physics_trackml test_physics_wear test_physics_detectors test_physics_errors
             test_physics_experiments test_physics_field test_physics_json)
    gbts_add_test(${name} SOURCES ${name}.c LIBRARIES gbts_test_study)
    add_dependencies(${name} gbtsd gbtsctl)
    set_tests_properties(${name} PROPERTIES LABELS client)
endforeach()
set_tests_properties(test_physics_wear test_physics_detectors test_physics_field PROPERTIES LABELS "client;soak")
