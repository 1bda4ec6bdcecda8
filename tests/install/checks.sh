# shellcheck shell=bash
# shellcheck disable=SC2154 # work and server are those of deploy/local_daemon.sh
# What an installation must do, however it was made. PREFIX is its folder.

# quietly COMMAND...: shows the output only of a failure.
quietly() {
    "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && fail "this failed: $*"; }
}

# expect WHAT FOUND WANTED
expect() {
    [[ $2 == "$3" ]] || fail "$1: found '$2', and not '$3'"
}

# main_job PREFIX: leaves its daemon running, its seeds in $work/job/seeds.csv, and its event as the examples read it.
main_job() {
    local gbtsctl=$1/bin/gbtsctl job=$work/job event=$work/job/event000000000 library
    library=$(ldd "$gbtsctl" | sed -n 's/.*libgbts[^ ]* => \(.*\) (.*/\1/p')
    [[ $(realpath "$library") == "$(realpath "$1")"/* ]] || fail "$gbtsctl uses the library '$library'"
    rm -rf "$job" && mkdir "$job"
    quietly "$gbtsctl" geometry --builtin small -o "$job/geometry"
    quietly "$gbtsctl" simulate --geometry "$job/geometry" --collisions 20 -o "$job"
    start_daemon "$1/bin/gbtsd" --geometry "$job/geometry" --backend cpu --cpu-threads 1 --log-level warning
    quietly "$gbtsctl" seed --server "$server" -o "$job/seeds.csv" "$event"
    "$gbtsctl" validate --geometry "$job/geometry" --seeds "$job/seeds.csv" "$event" >"$job/score"
    awk '$1 == "efficiency" { print; good = $2 > 0.9 } END { exit !good }' "$job/score" || fail "too few tracks were found"
    # With volumes under 32, a module's id fits in a double.
    awk -F, 'BEGIN { print "module,channel0,channel1,activation" }
        FNR == 1 { next }
        FNR == NR { module[$1] = $5 * 2^56 + $6 * 2^36 + $7 * 2^8; next }
        { printf "%.0f,%s,%s,%s\n", module[$1], $2, $3, $4 }' "$event-hits.csv" "$event-cells.csv" >"$job/cells.csv"
}

# gets_the_same_seeds EXAMPLE: as the main job did.
gets_the_same_seeds() {
    "$1" "$server" "$work/job/cells.csv" >"$work/job/example.csv"
    cmp <(cut -d, -f1,2 "$work/job/example.csv") <(cut -d, -f1,2 "$work/job/seeds.csv") || fail "$1 got other seeds"
}

# builds_by_pkg_config PREFIX [PKG_CONFIG_OPTION...]
builds_by_pkg_config() {
    local flags
    local -x PKG_CONFIG_LIBDIR
    PKG_CONFIG_LIBDIR=$(find "$1" -name pkgconfig)
    read -ra flags < <(pkg-config "${@:2}" --cflags --libs gbts)
    quietly cc -o "$work/example" "$1/share/doc/gbts/client/examples/seed_blocking.c" "${flags[@]}" \
        "-Wl,-rpath,$(pkg-config "${@:2}" --variable=libdir gbts)"
    gets_the_same_seeds "$work/example"
    [[ -f $(pkg-config "${@:2}" --variable=protodir gbts)/service.proto ]] || fail "protodir has no service.proto"
}

# builds_by_find_package PREFIX EXAMPLE...
builds_by_find_package() {
    local example
    rm -rf "$work/examples"
    quietly cmake -S "$1/share/doc/gbts/client/examples" -B "$work/examples" -DCMAKE_PREFIX_PATH="$1"
    grep -qF "gbts_DIR:PATH=$1/" "$work/examples/CMakeCache.txt" || fail "find_package took another gbts"
    quietly cmake --build "$work/examples" --parallel "$(nproc)" --target "${@:2}"
    for example in "${@:2}"; do
        gets_the_same_seeds "$work/examples/$example"
    done
}

exports_its_header_and_no_more() {
    local library exported declared
    library=$(find "$1" -name libgbts.so)
    expect "the soname" "$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')" libgbts.so.0
    exported=$(nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort)
    declared=$(cc -E "$1/include/gbts.h" | grep -oE '\bgbts_\w+\(' | tr -d '(' | sort -u)
    diff <(cut -d@ -f1 <<<"$exported" | sort) - <<<"$declared" || fail "libgbts exports other functions than gbts.h has"
    expect "released symbols that are gone" "$(sort tests/install/released-symbols | comm -23 - <(echo "$exported"))" ""
}

# page_has PREFIX PAGE WORD...
page_has() {
    local text word
    (($# > 2)) || fail "there is nothing to look for in $2"
    text=$(MANWIDTH=80 man --warnings -M "$1/share/man" "$2" 2>"$work/warnings") || fail "there is no man page $2"
    expect "warnings of the man page $2" "$(<"$work/warnings")" ""
    for word in "${@:3}"; do
        [[ $text == *"$word"* ]] || fail "the man page $2 lacks $word"
    done
}

# completions PREFIX WORD...: what bash is offered for the last word, on one line.
completions() (
    # shellcheck source=/dev/null
    source "$1/share/bash-completion/completions/$2"
    cd "$work/job" || exit
    COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2))
    set +e
    _gbts "$1/bin/$2" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    printf '%s\n' "${COMPREPLY[@]}" | sort -u | paste -sd ' '
)

# explains_every_option PREFIX PAGE PROGRAM [COMMAND]
explains_every_option() {
    local options
    mapfile -t options < <("$1/bin/$3" "${@:4}" --help | grep -oE '^  (-., )?--[^ ]+' | grep -oE -- '--.*' | sort)
    page_has "$1" "$2" "${options[@]}" EXAMPLES
    expect "the options of ${*:3}" "$(completions "$1" "${@:3}" --)" "${options[*]}"
}

has_man_pages_and_completion() {
    local command commands functions
    mapfile -t commands < <(sed -n 's/^ *{"\([a-z-]*\)", command_.*/\1/p' client/cli/main.c)
    mapfile -t functions < <(cut -d@ -f1 tests/install/released-symbols)
    page_has "$1" libgbts "${functions[@]}"
    page_has "$1" gbts_result_floats gbts_result_floats
    page_has "$1" gbtsctl "${commands[@]/#/gbtsctl-}"
    explains_every_option "$1" gbtsd gbtsd
    for command in "${commands[@]}"; do
        explains_every_option "$1" "gbtsctl-$command" gbtsctl "$command"
    done
    expect "a command" "$(completions "$1" gbtsctl val)" validate
    expect "a choice" "$(completions "$1" gbtsd --backend c)" "cpu cuda"
    expect "a choice after =" "$(completions "$1" gbtsd --backend = a)" auto
    expect "a file" "$(completions "$1" gbtsctl seed -o see)" seeds.csv
    expect "a number" "$(completions "$1" gbtsctl seed --min-pt '')" ""
    expect "an event" "$(completions "$1" gbtsctl seed --triplets ev)" event000000000
}

# unit_runs UNIT FOLDER: its programs are those of that folder.
unit_runs() {
    expect "the unit's programs" "$(sed -n 's/^Exec\(Start\|Reload\)="\([^"]*\)".*/\2/p' "$1" | paste -sd ' ')" \
        "$2/gbtsd $2/gbtsctl"
}
