foreach(name estimators faults)
    gbts_add_test(test_calibration_${name} SOURCES test_${name}.c LIBRARIES gbts_calibration gbts_simulator)
endforeach()
