# shellcheck shell=bash
# Installing and building, for deploy/demo, tests/run and .ci/run. Source it from the project's root.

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

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian, so nothing is installed. The Debian packages needed are: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        if [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "there is no sudo. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    # One unreachable source of packages fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; going on with the lists that are here"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
        "${missing[@]}" >&2 || fail "could not install ${missing[*]}"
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

has_cuda_back_end() {
    grep -q '"file": ".*\.cu"' "$build_dir/compile_commands.json"
}
