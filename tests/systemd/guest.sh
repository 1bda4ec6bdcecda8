# shellcheck shell=bash
# What the checks of tests/systemd/guest are made of. N is the number of a daemon, as in gbtsd@N.

drop_in=/etc/systemd/system/gbtsd@.service.d/override.conf # what "systemctl edit gbtsd@" writes
hang_seconds=120

fail() {
    journalctl --no-pager --lines 40 --unit 'gbtsd@*'
    echo "FAILED: $*"
    exit 1
} >&2

# expect WHAT FOUND PATTERN
expect() {
    # shellcheck disable=SC2053
    [[ $2 == $3 ]] || fail "$1: found '$2', and not '$3'"
}

# succeeds COMMAND..., fails COMMAND...: both leave what it wrote in $output.
succeeds() {
    output=$("$@" 2>&1) || fail "$*: $output"
}

fails() {
    ! output=$("$@" 2>&1) || fail "$* succeeded: $output"
}

# eventually COMMAND...
eventually() {
    local deadline=$((SECONDS + hang_seconds))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited in vain for: $*"
        sleep 0.2
    done
}

# property N NAME
property() {
    systemctl show --value --property "$2" "gbtsd@$1"
}

# has N NAME VALUE
has() {
    [[ $(property "$1" "$2") == "$3" ]]
}

# http N PATH: one try.
http() (
    exec 3<>"/dev/tcp/127.0.0.1/955$1" && printf 'GET %s HTTP/1.0\r\n\r\n' "$2" >&3 && cat <&3
) 2>/dev/null

# answers N PATH PATTERN
answers() {
    # shellcheck disable=SC2053
    [[ $(http "$1" "$2") == *$3* ]]
}

# What the units have logged since the check began.
log() {
    journalctl --sync
    journalctl --cursor "$cursor" --output cat --unit 'gbtsd@*'
}

# serves N SEEDS [GBTSCTL_OPTION...]: with the bytes that a daemon outside gave.
serves() {
    rm -f seeds.csv
    succeeds gbtsctl seed --server "tcp://127.0.0.1:555$1" --covariance -o seeds.csv "${@:3}" event000000000
    succeeds cmp seeds.csv "$2"
}

# edit_unit LINE...: in place of earlier edits.
edit_unit() {
    mkdir -p "${drop_in%/*}"
    printf '%s\n' '[Service]' "$@" >"$drop_in"
    systemctl daemon-reload
}

# With no input, so a question about the settings' file is a failure.
apt_does() {
    succeeds apt-get --yes --no-install-recommends "$@" </dev/null
}

# run_checks NAME...
run_checks() {
    local name
    for name; do
        # An entry of its own to start from: with a filter, --after-cursor would drop the first that matches.
        systemd-cat echo "$name" && journalctl --sync
        cursor=$(journalctl --quiet --lines 0 --show-cursor | sed 's/^-- cursor: //')
        "$name"
        echo "ok: ${name//_/ }"
    done
}
