# Another project that takes gbts in, from GBTS_URL, and fails if more of it than libgbts comes along.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES C)
enable_testing()

# Habits of large frameworks, none of which may harm gbts.
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD ON)
string(APPEND CMAKE_C_FLAGS " -fvisibility=hidden")
add_compile_options(-ffast-math)

include(FetchContent)
FetchContent_Declare(gbts GIT_REPOSITORY ${GBTS_URL} GIT_TAG ${GBTS_COMMIT})
FetchContent_MakeAvailable(gbts)

add_executable(seed_blocking ${gbts_SOURCE_DIR}/client/examples/seed_blocking.c)
target_link_libraries(seed_blocking PRIVATE gbts::gbts)
# Its suffix keeps it from the linters, which would give it the flags of gbts.
configure_file(untouched.c.in untouched.c COPYONLY)
add_library(untouched OBJECT untouched.c)
target_link_libraries(untouched PRIVATE gbts::gbts)

if(NOT EXISTS ${gbts_PROTO_DIR}/service.proto)
    message(FATAL_ERROR "gbts_PROTO_DIR has no service.proto")
endif()
foreach(target gbtsd gbtsctl gbts_test_support)
    if(TARGET ${target})
        message(FATAL_ERROR "gbts brought the target ${target}")
    endif()
endforeach()
foreach(variable CMAKE_BUILD_TYPE CMAKE_C_STANDARD CMAKE_EXPORT_COMPILE_COMMANDS CMAKE_RUNTIME_OUTPUT_DIRECTORY
        CMAKE_CUDA_COMPILER CPACK_GENERATOR)
    if(${variable})
        message(FATAL_ERROR "gbts set ${variable}")
    endif()
endforeach()
