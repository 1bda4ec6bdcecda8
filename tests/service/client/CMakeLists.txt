add_library(gbts_test_fixture STATIC fixture.c tcp_proxy.c relay.c)
target_link_libraries(gbts_test_fixture
    PUBLIC gbts gbts_simulator gbts_truth gbts_test_support PkgConfig::ZMQ Threads::Threads)

# The label picks the tests that follow GBTS_TEST_BACKEND.
foreach(name test_client_events test_client_delivery test_client_replies test_cli_events test_cli_reports
             test_cli_trackml test_cli_keys test_cli_replay test_cli_inputs test_client_trials test_cli_losses
             test_cli_calibrate test_client_columns test_cli_tables test_cli_rounds test_client_dense)
    gbts_add_test(${name} SOURCES ${name}.c LIBRARIES gbts_test_fixture)
    add_dependencies(${name} gbtsd gbtsctl)
    set_tests_properties(${name} PROPERTIES LABELS client)
endforeach()

gbts_add_test(test_client_names SOURCES test_client_names.c LIBRARIES gbts_test_fixture ${CMAKE_DL_LIBS})
add_dependencies(test_client_names gbtsd)

gbts_add_wrapped_daemon(gbtsd_fragile fragile_engine.c)

foreach(name test_client_failover test_client_versions test_client_links)
    gbts_add_test(${name} SOURCES ${name}.c LIBRARIES gbts_test_fixture)
    add_dependencies(${name} gbtsd gbtsd_fragile gbtsd_held gbtsctl)
endforeach()

gbts_add_test(test_client_chaos SOURCES test_client_chaos.c chaos.c network.c LIBRARIES gbts_test_fixture)
add_dependencies(test_client_chaos gbtsd)
if(GBTS_SANITIZE)
    target_compile_definitions(test_client_chaos PRIVATE CHAOS_EVENTS=6000)
else()
    target_compile_definitions(test_client_chaos PRIVATE CHAOS_EVENTS=20000)
endif()
set_tests_properties(test_client_chaos PROPERTIES LABELS soak)

enable_language(CXX)
add_executable(test_client_from_cxx test_client_from_cxx.cpp)
set_target_properties(test_client_from_cxx PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/client/lib CXX_STANDARD 11 CXX_EXTENSIONS OFF)
target_compile_options(test_client_from_cxx PRIVATE -Wall -Wextra -Wshadow -pedantic-errors)
target_link_libraries(test_client_from_cxx PRIVATE gbts)
add_test(NAME test_client_from_cxx COMMAND test_client_from_cxx)

gbts_add_test(test_cli_formats SOURCES test_cli_formats.c LIBRARIES gbts_test_fixture)
add_dependencies(test_cli_formats gbtsd gbtsctl gbts-farm-load)
set_tests_properties(test_cli_formats PROPERTIES LABELS client)
