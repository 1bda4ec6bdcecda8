# shellcheck shell=bash
# One daemon on a free loopback port, and a folder $work, both gone at exit. Source it after prepare.sh.

start_seconds=120
daemon=
work=$(mktemp -d)
trap clean_up EXIT

stop_daemon() {
    local pid=$daemon
    daemon=
    kill "$pid" 2>/dev/null || true
    wait "$pid"
}

clean_up() {
    if [[ -n $daemon ]]; then
        stop_daemon || true
    fi
    rm -rf "$work"
}

# start_daemon GBTSD OPTION...: sets $server to its endpoint. Port * takes a free one, and $work/log says which.
start_daemon() {
    : >"$work/log"
    "$@" --listen 'tcp://127.0.0.1:*' >>"$work/log" 2>&1 &
    daemon=$!
    local deadline=$((SECONDS + start_seconds))
    server=
    while [[ -z $server ]] && kill -0 "$daemon" 2>/dev/null && ((SECONDS < deadline)); do
        sleep 0.1
        server=$(sed -n '/ready on /{s/.*ready on //p;q}' "$work/log")
    done
    cat "$work/log" >&2
    [[ -n $server ]] || fail "gbtsd did not start"
}
