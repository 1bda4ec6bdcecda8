# The body of a man page, from the --help of gbtsd, of gbtsctl or of one of its commands.

function section(title) {
    if (title != current)
        print ".SH " title
    current = title
}

# Such as "-o, --output FILE  what it does" or "--queue-mb <1 to 9>  (default 4)".
function option(row,    gap, form, value) {
    gap = index(row "  ", "  ")
    form = substr(row, 1, gap - 1)
    if (match(form, / [^-].*/)) {
        value = substr(form, RSTART + 1)
        form = substr(form, 1, RSTART - 1)
    }
    section("OPTIONS")
    printf ".TP\n%s%s", bold(form), value == "" ? "" : " \\fI" escaped(value) "\\fR"
    row = trimmed(substr(row, gap))
    printf "%s", row ~ /^\(/ ? " " : "\n"
    if (row != "")
        prose(row)
    options++
}

function example(line) {
    examples = examples ".PP\n" bold(trimmed(line)) "\n"
}

sub(/^Usage: /, "") {
    section("SYNOPSIS")
    match($0, /^[a-z]+( [a-z][a-z-]*)?/)
    print bold(substr($0, 1, RLENGTH)) escaped(substr($0, RLENGTH + 1))
    next
}
/^$/ { list = ""; paragraph_ended = 1; next }
/^(Commands|Options|Examples?):$/ { list = $0; next }
sub(/^Example: /, "") || list ~ /^Example/ { example($0); next }
/^  -/ { option(trimmed($0)); next }
list == "Commands:" {
    section("COMMANDS")
    print ".TP\n" bold("gbtsctl-" $1) "(1)"
    $1 = ""
    prose($0)
    next
}
current == "OPTIONS" && /^[A-Z].*:$/ { sub(/:$/, ""); print ".SS " escaped($0); next }
current == "OPTIONS" { prose($0); next }
sub(/^Exit status: /, "") { section("EXIT STATUS"); prose($0); next }
{
    if (current == "SYNOPSIS")
        section("DESCRIPTION")
    else if (paragraph_ended)
        print ".PP"
    paragraph_ended = 0
    prose($0)
}

END {
    if (!options && current != "EXIT STATUS") {
        print "help.awk: this is not the help of a gbts program" >"/dev/stderr"
        exit 1
    }
    if (examples != "")
        printf ".SH EXAMPLES\n%s", examples
}
