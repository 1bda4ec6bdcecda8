add_library(gbts_test_process STATIC process.c)
target_link_libraries(gbts_test_process PUBLIC gbts_test_support)
target_compile_definitions(gbts_test_process PRIVATE GBTS_SANITIZERS="${GBTS_SANITIZE}")

add_library(gbts_test_farm STATIC farm.c)
target_link_libraries(gbts_test_farm PUBLIC gbts_test_process gbts_crowd gbts_test_engine_fixture)

gbts_add_test(test_farm_crowds SOURCES test_crowds.c LIBRARIES gbts_test_farm)
gbts_add_test(test_farm_limits SOURCES test_limits.c LIBRARIES gbts_test_farm)
gbts_add_test(test_farm_peers SOURCES test_peers.c LIBRARIES gbts_test_process gbts_test_daemon_fixture)
foreach(topic crowds limits peers)
    add_dependencies(test_farm_${topic} gbtsd)
endforeach()
set_tests_properties(test_farm_crowds test_farm_limits test_farm_peers PROPERTIES LABELS soak)

if(PYTHON3)
    foreach(tool Systemd HAProxy Prometheus Kubernetes Schemas)
        string(TOLOWER test_deploy_${tool} name)
        add_test(NAME ${name}
            COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/test_deploy.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${tool})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
    endforeach()
    set_tests_properties(test_deploy_schemas PROPERTIES LABELS pip)
endif()
