# shellcheck shell=bash
# Bash completion for gbtsd and gbtsctl. Commands, options and their values are read from the program's own --help.

# _gbts_offer WORD CANDIDATE...: those that start with WORD.
_gbts_offer() {
    local word=$1 candidate
    shift
    for candidate; do
        if [[ $candidate == "$word"* ]]; then
            COMPREPLY+=("$candidate")
        fi
    done
}

# _gbts_paths -f|-d WORD
_gbts_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$1" -- "$2")
}

# Files, with the prefix of an event in place of its cells, hits, truth and particles.
_gbts_events() {
    local i path
    _gbts_paths -f "$1"
    for i in "${!COMPREPLY[@]}"; do
        path=${COMPREPLY[i]}
        if [[ $path =~ ^(.*)-(cells|hits|truth|particles)\.csv(\.gz)?$ && ${BASH_REMATCH[1]} == "$1"* ]] &&
            [[ -e ${BASH_REMATCH[1]}-hits.csv || -e ${BASH_REMATCH[1]}-hits.csv.gz ]]; then
            COMPREPLY[i]=${BASH_REMATCH[1]}
        fi
    done
}

# _gbts_value NAME WORD: NAME is what --help calls the value, such as FILE or auto|cuda|cpu.
_gbts_value() {
    local choices
    case $1 in
    FOLDER) _gbts_paths -d "$2" ;;
    EVENT) _gbts_events "$2" ;;
    *FILE* | *FOLDER* | PATH | PREFIX | CSV | JSON | SVG) _gbts_paths -f "$2" ;;
    *\|*)
        IFS='|' read -ra choices <<<"$1"
        _gbts_offer "$2" "${choices[@]}"
        ;;
    esac
}

# _gbts_arguments HELP PREVIOUS WORD
_gbts_arguments() {
    local line options=() row='^  ((-[a-zA-Z]), )?(--[a-z0-9-]+)( <?([^ >]+))?'
    while IFS= read -r line; do
        [[ $line =~ $row ]] || continue
        options+=("${BASH_REMATCH[3]}")
        if [[ ${BASH_REMATCH[5]} && ($2 == "${BASH_REMATCH[2]}" || $2 == "${BASH_REMATCH[3]}") && $3 != --* ]]; then
            _gbts_value "${BASH_REMATCH[5]}" "$3"
            return
        fi
    done <<<"$1"
    local usage=${1%%$'\n'*}
    if [[ $3 == -* || $usage != *'[OPTION...] '* ]]; then
        _gbts_offer "$3" "${options[@]}"
    elif [[ $usage == *EVENT* ]]; then
        _gbts_events "$3"
    else
        _gbts_paths -f "$3"
    fi
}

_gbts() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=() commands
    COMPREPLY=()
    # Bash splits --name=value into three words.
    if [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    if [[ $program == *gbtsctl ]] && ((COMP_CWORD == 1)); then
        mapfile -t commands < <("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p')
        _gbts_offer "$word" "${commands[@]}" --help --version
        return
    elif [[ $program == *gbtsctl ]]; then
        command=("${COMP_WORDS[1]}")
    fi
    _gbts_arguments "$("$program" "${command[@]}" --help 2>/dev/null)" "$previous" "$word"
}

complete -F _gbts gbtsd gbtsctl
