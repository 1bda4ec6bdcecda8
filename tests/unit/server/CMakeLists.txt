gbts_add_test(test_server_settings SOURCES test_settings.c LIBRARIES gbts_server)
gbts_add_test(test_server_log SOURCES test_log.c LIBRARIES gbts_server)
gbts_add_test(test_server_scheduler SOURCES test_scheduler.c LIBRARIES gbts_server)
