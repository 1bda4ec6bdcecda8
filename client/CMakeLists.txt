add_subdirectory(lib)
if(GBTS_CLI)
    add_subdirectory(cli)
endif()
