# Enables CUDA if nvcc can build for us, and otherwise leaves the cause in GBTS_CUDA_PROBLEM. CMake cannot recover from
# enabling a language that does not work, so nvcc is tried first, on every run: a toolkit may break, or be mended.

set(oldest_cuda 12.0)
# Turing to Blackwell. Code for 86 also runs on Ada.
set(wanted_architectures 75 80 86 90 100 120)

# These hold for the build folder until they are given again, as make configures anew in whatever environment it has.
# CMake itself would read them only once.
set(variables CUDACXX CUDAHOSTCXX CUDAFLAGS CUDAARCHS)
foreach(name IN LISTS variables)
    if(DEFINED ENV{${name}})
        set(GBTS_${name} "$ENV{${name}}" CACHE INTERNAL "")
        unset(ENV{${name}})
    endif()
endforeach()

# So that the next run looks afresh.
function(forget_toolkit)
    foreach(name NVCC ${variables})
        unset(GBTS_${name} CACHE)
    endforeach()
endfunction()

macro(give_up cause)
    set(GBTS_CUDA_PROBLEM "${cause}" CACHE INTERNAL "")
    return()
endmacro()

# run_nvcc(FAILURE ARGUMENT...) sets `output`, or gives up with the first line that complains.
macro(run_nvcc failure)
    execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${nvcc} ${ARGN} WORKING_DIRECTORY ${trial}
        RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(NOT status EQUAL 0)
        string(REGEX MATCH "[^\n]*(error|fatal|cannot|No such|not found)[^\n]*" complaint "${output}")
        if(NOT complaint)
            string(REGEX MATCH "[^\n]+" complaint "${output}\nit failed without a word")
        endif()
        set(GBTS_CUDA_PROBLEM "${nvcc_name} ${failure}: ${complaint}" CACHE INTERNAL "")
        return()
    endif()
endmacro()

function(choose_architectures listing)
    string(REGEX MATCHALL "[0-9]+" known "${listing}")
    set(chosen ${CMAKE_CUDA_ARCHITECTURES})
    if("${chosen}" STREQUAL "")
        set(chosen ${GBTS_CUDAARCHS})
    endif()
    if("${chosen}" STREQUAL "")
        foreach(number IN LISTS wanted_architectures)
            if(number IN_LIST known)
                list(APPEND chosen ${number}-real)
            endif()
        endforeach()
        # The last one's PTX runs on whatever comes later.
        string(REGEX REPLACE "-real$" "" chosen "${chosen}")
    endif()
    foreach(architecture IN LISTS chosen)
        string(REGEX MATCH "^[0-9]+" number ${architecture})
        if(number AND NOT number IN_LIST known)
            forget_toolkit()
            list(JOIN known " " known)
            message(FATAL_ERROR "${nvcc_name} does not know the architecture ${number}, which CUDAARCHS or "
                "CMAKE_CUDA_ARCHITECTURES asks for. It knows ${known}.")
        endif()
    endforeach()
    set(architectures ${chosen} PARENT_SCOPE)
endfunction()

# Sets what enable_language reads, and `toolkit`, which changes whenever CMake must look at the compiler again.
function(try_toolkit)
    set(nvcc ${CMAKE_CUDA_COMPILER})
    if(NOT nvcc)
        separate_arguments(nvcc UNIX_COMMAND "${GBTS_CUDACXX}")
    endif()
    if(NOT nvcc)
        if(NOT EXISTS "${GBTS_NVCC}")
            unset(GBTS_NVCC CACHE)
        endif()
        find_program(GBTS_NVCC nvcc PATHS /usr/local/cuda/bin)
        set(nvcc ${GBTS_NVCC})
    endif()
    if(NOT nvcc)
        give_up("nvcc was not found")
    endif()
    list(GET nvcc 0 nvcc_name)
    set(host_compiler ${CMAKE_CUDA_HOST_COMPILER})
    if(NOT host_compiler)
        set(host_compiler ${GBTS_CUDAHOSTCXX})
    endif()
    string(STRIP "${CMAKE_CUDA_FLAGS} ${GBTS_CUDAFLAGS}" all_flags)
    separate_arguments(flags UNIX_COMMAND "${all_flags}")
    if(host_compiler)
        list(APPEND flags -ccbin=${host_compiler})
    endif()

    set(trial ${PROJECT_BINARY_DIR}/cuda-trial)
    file(WRITE ${trial}/trial.cu [[
#if !__has_include(<cub/version.cuh>)
#error the headers of CUB (CCCL) are missing
#endif
#include <initializer_list>
__global__ void kernel() {}
int main() { kernel<<<1, 1>>>(); }
]])
    run_nvcc("does not run" --version)
    if(NOT output MATCHES "release ([0-9]+\\.[0-9]+)")
        give_up("${nvcc_name} is not NVIDIA's compiler: its --version names no release")
    endif()
    set(release ${CMAKE_MATCH_1})
    if(release VERSION_LESS oldest_cuda)
        give_up("${nvcc_name} is of CUDA ${release}, and ${oldest_cuda} or later is needed")
    endif()
    run_nvcc("does not list its architectures" --list-gpu-code)
    set(listing "${output}")
    run_nvcc("cannot compile" ${flags} -std=c++17 -c trial.cu -o trial.o)
    # We link the static one, but find_package wants both.
    foreach(runtime static shared)
        run_nvcc("cannot link the ${runtime} CUDA runtime" ${flags} -cudart=${runtime} trial.o -o trial)
    endforeach()
    choose_architectures("${listing}")

    message(STATUS "The CUDA back end is built with CUDA ${release}, for the architectures ${architectures}")
    set(GBTS_CUDA_PROBLEM "" CACHE INTERNAL "")
    set(CMAKE_CUDA_COMPILER ${nvcc} PARENT_SCOPE)
    set(CMAKE_CUDA_HOST_COMPILER "${host_compiler}" PARENT_SCOPE)
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} PARENT_SCOPE)
    set(cuda_flags "${all_flags}" PARENT_SCOPE)
    set(toolkit "${nvcc} ${release} ${host_compiler}" PARENT_SCOPE)
endfunction()

# CMake keeps what it has learned of a compiler, and of the libraries beside it, whatever is named later.
function(drop_what_cmake_knows)
    file(REMOVE ${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake)
    get_cmake_property(names CACHE_VARIABLES)
    list(FILTER names INCLUDE REGEX "^(CUDA_.*_LIBRARY|CUDA_CUDART|CUDAToolkit_.*_(DIR|EXECUTABLE)|GBTS_NVTX)$")
    foreach(name IN LISTS names)
        unset(${name} CACHE)
    endforeach()
endfunction()

# Release 0.2.0 cached that it had found none.
if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
endif()
try_toolkit()
if(GBTS_CUDA_PROBLEM STREQUAL "")
    if(NOT toolkit STREQUAL "${GBTS_LAST_TOOLKIT}")
        drop_what_cmake_knows()
        set(GBTS_LAST_TOOLKIT "${toolkit}" CACHE INTERNAL "")
    endif()
    set(CMAKE_CUDA_FLAGS "" CACHE STRING "Flags for nvcc")
    set(CMAKE_CUDA_FLAGS "${cuda_flags}")
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
else()
    message(NOTICE "No CUDA back end is built: ${GBTS_CUDA_PROBLEM}\n"
        "   CUDACXX names the nvcc to use, and CUDAHOSTCXX a host compiler for it.")
    forget_toolkit()
endif()
