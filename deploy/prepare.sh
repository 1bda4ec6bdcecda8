# shellcheck shell=bash
# Installing and building, for deploy/demo, tests/run and .ci/run. Source it from the project's root.

source deploy/packages.sh

build_dir=${GBTS_BUILD_DIR:-build}

build_packages=(
    build-essential cmake pkgconf protobuf-c-compiler
    libcsv-dev libinih-dev libjansson-dev libjemalloc-dev libmicrohttpd-dev libprotobuf-c-dev libsystemd-dev
    libuv1-dev libyajl-dev libzmq3-dev zlib1g-dev
)

# NVIDIA's packages put the toolkit here, and leave it off the path.
if ! command -v nvcc >/dev/null && [[ -x /usr/local/cuda/bin/nvcc ]]; then
    PATH=$PATH:/usr/local/cuda/bin
fi

say() {
    printf '== %s\n' "$*" >&2
}

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# configure [CMAKE_OPTION...]
configure() {
    install_packages "${build_packages[@]}"
    say "Configuring $build_dir"
    cmake -S . -B "$build_dir" "$@" >&2
}

# build [TARGET...]: everything, when no target is named.
build() {
    say "Building in $build_dir"
    cmake --build "$build_dir" --parallel "$(nproc)" ${1:+--target} "$@" >&2
}

# Prints why the build has no CUDA back end, or nothing if it has one.
cuda_problem() {
    sed -n 's/^GBTS_CUDA_PROBLEM:INTERNAL=//p' "$build_dir/CMakeCache.txt"
}

has_cuda_back_end() {
    grep -qx 'GBTS_CUDA_PROBLEM:INTERNAL=' "$build_dir/CMakeCache.txt"
}
