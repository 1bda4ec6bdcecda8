# Writing plain text as roff, for help.awk and header.awk.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return text
}

function trimmed(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# The leading \& keeps a line that starts with a dot from being a request.
function prose(text) {
    print "\\&" escaped(trimmed(text))
}

function bold(text) {
    return "\\fB" escaped(text) "\\fR"
}
