# The HIP back end for AMD's cards. CMake's own language for it does not find a ROCm that is laid out as Debian's is.
set(GBTS_HIP_ARCHITECTURES gfx90a CACHE STRING "AMD's chips to compile for")
find_program(GBTS_HIPCC hipcc PATHS /opt/rocm/bin REQUIRED)
find_library(GBTS_HIP_RUNTIME amdhip64 PATHS /opt/rocm/lib REQUIRED)

list(TRANSFORM GBTS_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE hip_flags)
list(APPEND hip_flags -x hip -std=c++17 -O3 -fPIC -Wall -Wextra -DGBTS_HIP -I${PROJECT_SOURCE_DIR})
# The same arithmetic as on the CPU.
list(APPEND hip_flags -ffp-contract=off -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero)
if(GBTS_WERROR)
    list(APPEND hip_flags -Werror)
endif()

foreach(name gpu_backend gpu_stages)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object}
        COMMAND ${GBTS_HIPCC} ${hip_flags} -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/device/${name}.cu -o ${object}
        DEPENDS device/${name}.cu DEPFILE ${object}.d COMMENT "Building HIP object ${name}.o" VERBATIM)
    target_sources(gbts_engine PRIVATE ${object})
endforeach()
target_compile_definitions(gbts_engine PRIVATE WITH_HIP)
target_link_libraries(gbts_engine PUBLIC ${GBTS_HIP_RUNTIME} stdc++)
