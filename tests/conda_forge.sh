# shellcheck shell=bash
# shellcheck disable=SC2154 # tools is the caller's
# For the scripts that need toolchains that Debian lacks. Source it after deploy/prepare.sh.

# install_from_conda_forge PACKAGE...: into the folder $tools, unless an earlier run has.
install_from_conda_forge() {
    if [[ -f $tools/packages && $(<"$tools/packages") == "$*" ]]; then
        return
    fi
    command -v micromamba >/dev/null || fail "micromamba is needed, to install from conda-forge: $*"
    say "Installing from conda-forge in $tools: $*"
    micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "$@" >&2 ||
        fail "could not install $*"
    echo "$*" >"$tools/packages"
}
