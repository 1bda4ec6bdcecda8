# shellcheck shell=bash
# shellcheck disable=SC2154 # build_dir is that of deploy/prepare.sh
# Release 0.2.0, built once from git's history. Source it after deploy/prepare.sh.

commit=552d3f5841a1f06b7663ec117add0008841a49c7
release=$(realpath --canonicalize-missing "$build_dir/release-$commit")

# Leaves its files in $release/source, and its build in $release/build.
build_release() {
    [[ ! -e $release/built ]] || return 0
    say "Building the release in $release"
    rm -rf "$release"
    mkdir -p "$release/source"
    git archive "$commit" | tar --extract --directory "$release/source"
    cmake -S "$release/source" -B "$release/build" -DGBTS_CUDA=OFF -DGBTS_TESTS=OFF >&2
    cmake --build "$release/build" --parallel "$(nproc)" >&2
    touch "$release/built"
}
