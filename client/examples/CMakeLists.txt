# Stands alone, against an installed gbts:
#
#     cmake -S client/examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.16)
project(gbts_examples LANGUAGES C CXX)

if(NOT TARGET gbts::gbts) # it is there already when gbts's own tests build this folder
    find_package(gbts REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(seed_blocking seed_blocking.c)
target_link_libraries(seed_blocking PRIVATE gbts::gbts)

add_executable(seed_async seed_async.cpp)
set_target_properties(seed_async PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF)
target_link_libraries(seed_async PRIVATE gbts::gbts Threads::Threads)
