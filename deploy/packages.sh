# shellcheck shell=bash
# Finding what is missing, and installing it with apt or dnf. deploy/prepare.sh sources it.

# Debian's name | dnf's names | the extra repository that RHEL needs for them | a command that finds it, whatever put it
# there. Any other package has the same name for dnf, and on other systems is taken for a program.
# shellcheck disable=SC2016 # is_present expands them
packages_table='
build-essential     | gcc gcc-c++ make    |      | has_programs "${CC:-cc}" "${CXX:-c++}" make
check               | check-devel         |      | has_module check
cmake               | cmake               |      | has_cmake 3.22
git                 | git                 |      | has_programs git
libcsv-dev          | libcsv-devel        | EPEL | has_header csv.h
libinih-dev         | inih-devel          | CRB  | has_module inih
libjansson-dev      | jansson-devel       | CRB  | has_module jansson
libjemalloc-dev     | jemalloc-devel      | EPEL | has_module jemalloc
libmicrohttpd-dev   | libmicrohttpd-devel | CRB  | has_module libmicrohttpd
libprotobuf-c-dev   | protobuf-c-devel    | CRB  | has_module libprotobuf-c
libsystemd-dev      | systemd-devel       |      | has_module libsystemd || [[ $manager == none ]]
libuv1-dev          | libuv-devel         | CRB  | has_module libuv
libyajl-dev         | yajl-devel          | CRB  | has_header yajl/yajl_parse.h
libzmq3-dev         | zeromq-devel        | EPEL | has_module libzmq
pkgconf             | pkgconf-pkg-config  |      | has_programs pkg-config
protobuf-c-compiler | protobuf-c-compiler | CRB  | has_programs protoc-gen-c
protobuf-compiler   | protobuf-compiler   | CRB  | has_programs protoc
python3-venv        | python3.11          |      | find_python
zlib1g-dev          | zlib-devel          |      | has_header zlib.h
'

# Where CMake looks too.
IFS=: read -ra private_prefixes <<<"${CMAKE_PREFIX_PATH:-}"
for folder in "${private_prefixes[@]/%//bin}"; do
    PATH=$PATH:$folder
done

has_programs() {
    local program
    for program; do
        command -v "${program%% *}" || return
    done
}

has_cmake() {
    printf '%s\n' "cmake version $1" "$(cmake --version | sed 1q)" | sort --check --version-sort
}

has_module() {
    local prefix folder folders=${PKG_CONFIG_PATH:-}
    for prefix in "${private_prefixes[@]}"; do
        for folder in "$prefix"/{lib,lib64,lib/*-linux-*,share}/pkgconfig; do
            folders+=:$folder
        done
    done
    PKG_CONFIG_PATH=$folders pkg-config --exists "$1"
}

has_header() {
    local prefix options=()
    for prefix in "${private_prefixes[@]}"; do
        options+=("-I$prefix/include")
    done
    ${CC:-cc} -E "${options[@]}" -x c - <<<"#include <$1>"
}

# Prints one that can run the tests and their tools. RHEL 9's python3 is too old for them.
find_python() {
    local name
    for name in python3 python3.1{2,1}; do
        if "$name" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
            command -v "$name"
            return
        fi
    done
    return 1
}

package_manager() {
    if has_programs apt-get dpkg-query >/dev/null; then
        echo apt-get
    elif has_programs dnf rpm >/dev/null; then
        echo dnf
    else
        echo none
    fi
}

# describe_package PACKAGE: sets dnf_names, repository and probe.
describe_package() {
    local name names
    while IFS='|' read -r name names repository probe; do
        if [[ ${name// /} == "$1" ]]; then
            read -ra dnf_names <<<"$names"
            repository=${repository// /}
            return
        fi
    done <<<"$packages_table"
    dnf_names=("$1") repository='' probe="[[ \$manager == none ]] && has_programs $1"
}

# is_present PACKAGE, after describe_package.
is_present() {
    case $manager in
    apt-get) [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1") == installed* ]] && return ;;
    dnf) rpm --query --whatprovides "${dnf_names[@]}" && return ;;
    esac
    eval "$probe"
} >/dev/null 2>&1

# install_packages PACKAGE...: installs those that are missing. The names are Debian's.
install_packages() {
    local manager package dnf_names repository probe missing=() listing='' extra='' as_root=()
    manager=$(package_manager)
    for package; do
        describe_package "$package"
        if is_present "$package"; then
            continue
        fi
        if [[ $manager == dnf ]]; then
            missing+=("${dnf_names[@]}")
            extra+=${repository:+$'\n'"    ${dnf_names[*]} is in $repository"}
        else
            missing+=("$package")
        fi
        listing+=$'\n'"    $package (${dnf_names[*]})"
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if [[ $manager == none ]]; then
        fail "there is neither apt-get nor dnf. Install these, given by Debian's names (and dnf's), or name their" \
            "prefixes in CMAKE_PREFIX_PATH:$listing"
    fi
    extra=${extra:+$'\n'"On RHEL and its rebuilds, first enable the repositories, as docs/install.md shows:$extra"}
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "there is no sudo. As root, run: $manager install ${missing[*]}$extra"
        as_root=(sudo)
    fi
    say "Installing with ${as_root[*]:+sudo }$manager: ${missing[*]}"
    if [[ $manager == dnf ]]; then
        "${as_root[@]}" dnf install --assumeyes --quiet "${missing[@]}" >&2 || fail "could not install ${missing[*]}$extra"
        return
    fi
    # One unreachable source of packages fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; going on with the lists that are here"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
        "${missing[@]}" >&2 || fail "could not install ${missing[*]}"
}
