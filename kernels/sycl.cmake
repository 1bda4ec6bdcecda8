# The SYCL back end. icpx makes one plain object of it, device code included, so it never links a program: that would
# compile the kernels again for each, and put Intel's maths library in place of the system's.
find_program(GBTS_SYCL_COMPILER icpx REQUIRED DOC "oneAPI's C++ compiler")
set(GBTS_SYCL_FLAGS "" CACHE STRING "Further flags for it, such as -fsycl-targets")
cmake_path(GET GBTS_SYCL_COMPILER PARENT_PATH sycl_programs)
find_library(GBTS_SYCL_LIBRARY sycl HINTS ${sycl_programs}/../lib REQUIRED)

separate_arguments(sycl_flags UNIX_COMMAND "${GBTS_SYCL_FLAGS}")
# The same arithmetic as on the CPU.
set(sycl_command ${GBTS_SYCL_COMPILER} -fsycl -no-intel-lib -O2 -fPIC -ffp-model=precise -ffp-contract=off
    -Wno-overriding-option -foffload-fp32-prec-div -foffload-fp32-prec-sqrt ${sycl_flags})

foreach(part arithmetic backend stages)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/device/sycl_${part}.cpp)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/sycl_${part}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM COMMAND_EXPAND_LISTS
        COMMAND ${sycl_command} -std=c++17 -Wall -Wextra $<$<BOOL:${GBTS_WERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}
            -MMD -MF ${object}.d -c ${source} -o ${object})
    list(APPEND sycl_objects ${object})
endforeach()
add_custom_command(OUTPUT sycl.o DEPENDS ${sycl_objects} VERBATIM
    COMMAND ${sycl_command} -r ${sycl_objects} -o sycl.o)

target_sources(gbts_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/sycl.o)
target_compile_definitions(gbts_engine PRIVATE WITH_SYCL)
# An installed gbtsd needs this path too, which CMake would drop if it were its own.
cmake_path(GET GBTS_SYCL_LIBRARY PARENT_PATH sycl_libraries)
target_link_libraries(gbts_engine PUBLIC -L${sycl_libraries} -Wl,-rpath,${sycl_libraries} sycl stdc++)
