# The manual has every function, command, option and setting, and its examples compile.
manual=$prefix/share/man
gaps=()

text_of() { groff -man -Tascii -P-cbou -rLL=2000n "$manual/man${1##*.}/$1"; }
options_of() { "$@" --help | grep -oP '^  (-., |    )--\K[a-z0-9-]+' | grep -vxE 'help|usage|version' || true; }
settings_of() { "$@" --help | grep -oP '^ +--\K[a-z-]+(?==VALUE)' || true; }

# need PATTERN TEXT COMPLAINT
need() { grep -qE -e "$1" <<<"$2" || gaps+=("$3"); }

expect "groff's warnings" "" "$(find "$manual" -type f -exec groff -k -man -Tutf8 -ww -z {} \; 2>&1)"
expect "placeholders left in" "" "$(grep -rlE '@([A-Z_]+|(struct|enum) .*)@' "$manual" || true)"

for name in $(exports -D "$prefix"/lib/liblanebus*.so); do
    grep -qsF "$name(" "$manual/man3/$name.3" || gaps+=("no page declares $name()")
done
overview=$(text_of lanebus.7)
for source in man/*.3.scd; do
    name=$(basename "$source" .3.scd)
    need "$name\\(3\\)" "$overview" "lanebus(7) does not list $name(3)"
    for heading in "RETURN VALUE" ERRORS "THREADS AND BLOCKING" EXAMPLE; do
        need "^# $heading$" "$(<"$source")" "$name(3) has no $heading"
    done
done

settings=$(settings_of lanebus create)
commands=$(lanebus --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
[[ $settings && $commands ]] || fail "lanebus --help shows no settings, or no commands"
for name in $settings; do
    need "^       ([a-z-]+, )*$name(, [a-z-]+)*( \\(fixed\\))?$" "$overview" "lanebus(7) lacks $name"
done
page=$(text_of lanebus.1)
for command in $commands; do
    entry=$(awk -v name="$command" '/^(   )?[^ ]/ { inside = $1 == name } inside' <<<"$page")
    need . "$entry" "lanebus(1) lacks $command"
    need ^Usage: "$(lanebus "$command" --help)" "lanebus $command has no --help"
    for option in $(options_of lanebus "$command" | grep -vxFf <(settings_of lanebus "$command")); do
        need "--$option([^a-z-]|$)" "$entry" "lanebus(1) lacks $command --$option"
    done
done
page=$(text_of lanebusd.8)
for option in $(options_of lanebusd); do
    need "^       (-., )?--$option( |$)" "$page" "lanebusd(8) lacks --$option"
done
((${#gaps[@]} == 0)) || fail "the manual has gaps:$(printf '\n  %s' "${gaps[@]}")"

{
    printf '#include <%s.h>\n' err errno inttypes lanebus lanebusd stdio stdlib string unistd
    # shellcheck disable=SC2016 # scdoc's fence
    sed -sn '/^# EXAMPLE/,/^# SEE ALSO/{/^# \|^```/d; s/\\\\/\\/g; p}' man/*.3.scd
} | $CC -Wall -Werror -fsyntax-only -I"$prefix/include" -x c -
