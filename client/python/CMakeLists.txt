# For pip alone: builds libgbts from this checkout and puts it inside the package, so that the two always match.
cmake_minimum_required(VERSION 3.22)
project(gbts_python LANGUAGES NONE)

include(CheckLanguage)
check_language(C)
find_program(PROTOC_GEN_C protoc-gen-c)
find_program(PROTOC NAMES protoc protoc-c NAMES_PER_DIR)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(LIBRARIES libzmq libprotobuf-c)
endif()

set(missing "")
if(NOT CMAKE_C_COMPILER)
    list(APPEND missing "a C compiler")
endif()
if(NOT PROTOC OR NOT PROTOC_GEN_C)
    list(APPEND missing "protobuf-c's compiler")
endif()
if(NOT PKG_CONFIG_FOUND)
    list(APPEND missing pkg-config)
elseif(NOT LIBRARIES_FOUND)
    list(APPEND missing "the headers of libzmq or libprotobuf-c")
endif()
if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR "libgbts cannot be built without ${missing}. On Debian or Ubuntu:\n"
        "  apt-get install build-essential pkgconf libzmq3-dev libprotobuf-c-dev protobuf-c-compiler\n"
        "On RHEL, with CRB and EPEL:\n"
        "  dnf install gcc pkgconf-pkg-config zeromq-devel protobuf-c-devel protobuf-c-compiler")
endif()

add_subdirectory(../.. gbts)
install(FILES $<TARGET_FILE:gbts> DESTINATION gbts RENAME libgbts.so)
install(FILES ../../LICENSE DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
