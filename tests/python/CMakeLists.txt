# The examples, for tests/python/run and clang-tidy. Their tests need a venv, so they are not CTest's.
add_subdirectory(${PROJECT_SOURCE_DIR}/client/examples examples)
target_compile_options(seed_async PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${GBTS_WERROR}>:-Werror>)
