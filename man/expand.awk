# Copies declarations from the headers into a page, so that the two cannot differ.
# Usage: awk -f expand.awk HEADER... PAGE.scd
#   @SYNOPSIS@       the prototypes of the functions under NAME
#   @struct NAME@    that type, with its comments; also @enum NAME@
# With -v names_only=1 it prints only the names under NAME.

BEGIN { WIDTH = 68 }

function squeeze(text) {
    gsub(/ +/, " ", text)
    gsub(/^ | $/, "", text)
    return text
}

# Breaks the text only after a separator.
function wrap(text, separator, first, later,    parts, count, i, line, lines) {
    count = split(text, parts, separator)
    if (parts[count] == "*/" && --count)
        parts[count] = parts[count] " */"
    line = first parts[1]
    for (i = 2; i <= count; i++) {
        if (length(line separator parts[i]) <= WIDTH) {
            line = line separator parts[i]
        } else {
            lines = lines line squeeze(separator) "\n"
            line = later parts[i]
        }
    }
    return lines line "\n"
}

function member(text,    at, code, comment) {
    if (length(text) <= WIDTH)
        return text "\n"
    at = index(text, "/*")
    code = squeeze(at ? substr(text, 1, at - 1) : text)
    comment = at ? squeeze(substr(text, at)) : ""
    if (length("    " code " " comment) <= WIDTH)
        return "    " squeeze(code " " comment) "\n"
    return (comment ? wrap(comment, " ", "    ", "     * ") : "") \
           (code ? wrap(code, ", ", "    ", "        ") : "")
}

function declared(name) {
    if (!(name in declaration)) {
        print FILENAME ": no header declares " name >"/dev/stderr"
        exit 1
    }
    return declaration[name]
}

FILENAME ~ /\.h$/ {
    if (/^(struct|enum) [a-z_]+ \{.*\};$/) {
        declaration[$1 " " $2] = wrap($0, ", ", "", "    ")
    } else if (/^(struct|enum) [a-z_]+ \{$/) {
        type = $1 " " $2
        declaration[type] = $0 "\n"
    } else if (type) {
        while (/\/\*/ && !/\*\// && (getline more) > 0)
            $0 = $0 substr(more, index(more, "*") + 1)
        declaration[type] = declaration[type] member($0)
        if (/^\};/)
            type = ""
    } else if (/^[a-z].*\(/) {
        while (!/;/ && (getline more) > 0)
            $0 = $0 more
        match($0, /[a-z_0-9]+\(/)
        name = substr($0, RSTART, RLENGTH - 1)
        declaration[name] = wrap(squeeze($0), ", ", "", "        ")
        header[name] = FILENAME
        sub(/.*\//, "", header[name])
    }
    next
}

/^# / { section = $2 }
section == "NAME" && !/^#/ { title = title " " $0 }
section != "NAME" && title && !name_count {
    sub(/ - .*/, "", title)
    name_count = split(squeeze(title), names, ", ")
}

names_only { next }

$0 == "@SYNOPSIS@" {
    printf "```\n#include <%s>\n\n", header[names[1]]
    for (i = 1; i <= name_count; i++)
        printf "%s", declared(names[i])
    print "```"
    next
}

/^@(struct|enum) .*@$/ {
    printf "```\n%s```\n", declared(substr($0, 2, length($0) - 2))
    next
}

{ print }

END {
    for (i = 1; names_only && i <= name_count; i++)
        print names[i]
}
