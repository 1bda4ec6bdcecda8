# The body of libgbts(3), from gbts.h: its comments as text, and its declarations as they stand.

BEGIN {
    print ".SH SYNOPSIS\n" bold("#include <gbts.h>") "\n.PP"
    prose("cc program.c $(pkg-config --cflags --libs gbts)")
    print ".SH DESCRIPTION"
}

# A comment that no declaration follows starts with a heading, if its first sentence is one or two words.
function flush_comment(stands_alone,    heading) {
    if (comment == "")
        return
    if (stands_alone && match(comment, /^[A-Z][a-z]*( [a-z]+)?(\. |$)/)) {
        heading = substr(comment, 1, RLENGTH)
        comment = substr(comment, RLENGTH + 1)
        sub(/\. $/, "", heading)
        print ".SS " heading
    } else {
        print ".PP"
    }
    if (comment != "")
        prose(comment)
    comment = ""
    new_block = 1
}

function declaration(line,    parts) {
    split(line, parts, / *\/\/ /)
    print (new_block ? ".PP" : ".br") "\n.in +8n\n.ti -" (line ~ /^ / ? 2 : 6) "n"
    gsub(/  +/, " ", parts[1])
    print bold(trimmed(parts[1]))
    if (parts[2] != "")
        prose("// " parts[2])
    print ".in"
    new_block = 0
}

/^#(if|endif|include)|^#define GBTS_H$|^extern "C"|^}$/ { flush_comment(0); next }
/^ *\/\/$/ { flush_comment(0); next }
sub(/^ *\/\/ /, "") { comment = comment (comment == "" ? "" : " ") $0; next }
/^$/ { flush_comment(1); new_block = 1; next }
/\([^)]*,$/ && !/\/\// || unfinished != "" && /,$/ { unfinished = unfinished $0; next }
{
    flush_comment(0)
    declaration(unfinished $0)
    unfinished = ""
}
