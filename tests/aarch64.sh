# shellcheck shell=bash
# shellcheck disable=SC2154 # build_dir and tools are those of tests/back_ends, and build_packages deploy/prepare.sh's
# A step of tests/back_ends: the daemon, the library and gbtsctl are built for aarch64, and run under qemu. They must
# write what this machine's do. gbtsctl prints enough digits to tell any two floats apart.
source deploy/local_daemon.sh

# Debian's libraries for arm64, unpacked into $tools.
make_sysroot() {
    local libraries link
    libraries=$(printf '%s\n' "${build_packages[@]}" | grep -e '-dev$' | paste -sd ,)
    if [[ -f $tools/packages && $(<"$tools/packages") == "$libraries" ]]; then
        return
    fi
    say "Unpacking for arm64 in $tools: $libraries"
    rm -rf "$tools"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$libraries" \
        "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$tools"
    find "$tools" -name '*.so' -lname '/*' | while read -r link; do
        ln -sfr "$tools$(readlink "$link")" "$link"
    done
    echo "$libraries" >"$tools/packages"
}

build_for_aarch64() {
    local -x PKG_CONFIG_SYSROOT_DIR=$tools PKG_CONFIG_LIBDIR=$tools/usr/lib/aarch64-linux-gnu/pkgconfig:$tools/usr/share/pkgconfig
    configure -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
        -DCMAKE_SYSROOT="$tools" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER "$@"
    build gbtsd gbtsctl
}

build_for_this_machine() {
    local build_dir=$build_dir/native
    configure "$@"
    build gbtsd gbtsctl
}

# compute FOLDER GEOMETRY EVENTS BIN [EMULATOR...]
compute() {
    local folder=$1 events=$3 client=("${@:5}" "$4/gbtsctl")
    mkdir -p "$folder"
    start_daemon "${@:5}" "$4/gbtsd" --geometry "$2" --backend cpu --log-level warning
    set -- --server "$server" --timeout 600 --connect-timeout 60 "$events"
    "${client[@]}" seed "$@" -o "$folder/rounds.csv" --min-hits 3 --near-vertices 2 --min-pt 500 --max-d0 30 \
        --covariance --cells --position-errors --vertices "$folder/vertices.csv" --all-measurements "$folder/clusters.csv"
    "${client[@]}" seed "$@" -o "$folder/triplets.csv" --compact --triplets
    stop_daemon
}

# compare NAME GEOMETRY EVENTS
compare() {
    local rounds
    say "Comparing on $1 events"
    compute "$work/$1/native" "$2" "$3" "$build_dir/native/bin"
    compute "$work/$1/aarch64" "$2" "$3" "$build_dir/bin" qemu-aarch64 -L "$tools"
    diff --recursive --brief "$work/$1"/{native,aarch64} || fail "aarch64 gives other bytes for $1 events"
    rounds=$(awk -F, 'NR == 1 { while (c <= NF && $++c != "round"); next } { print $c }' "$work/$1/native/rounds.csv" |
        sort -u | paste -sd ' ')
    [[ $rounds == "$every_round" ]] || fail "the seeds of $1 events are of the rounds '$rounds' only"
    (cd "$work/$1/aarch64" && wc --lines ./*.csv)
}

compare_with_aarch64() {
    local options=(-DGBTS_WERROR=ON -DGBTS_CUDA=OFF -DGBTS_TESTS=OFF) gbtsctl=$build_dir/native/bin/gbtsctl
    local every_round='0 1 2' trackml=${GBTS_TEST_DATA:-}/trackml
    install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross mmdebstrap qemu-user
    make_sysroot
    build_for_aarch64 "${options[@]}"
    build_for_this_machine "${options[@]}"
    "$gbtsctl" geometry --builtin small -o "$work/small.geometry" >&2
    "$gbtsctl" simulate --geometry "$work/small.geometry" --events 3 --collisions 30 -o "$work/events" >&2
    compare simulated "$work/small.geometry" "$work/events"
    if [[ -z ${GBTS_TEST_DATA:-} ]]; then
        echo "skipped: TrackML's event 21000 on aarch64 (GBTS_TEST_DATA is not set)"
        return
    fi
    "$gbtsctl" geometry "$trackml/detectors.csv.gz" --field 2 -o "$work/trackml.geometry" >&2
    compare TrackML "$work/trackml.geometry" "$trackml/event000021000"
}
