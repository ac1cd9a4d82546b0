# Completion offers what --help lists, and gives a channel's name as text that runs nothing.
# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/lanebus"

# completed LINE REPLACED: the candidates, when readline would replace that end of the line.
completed() (
    set +eu
    COMP_LINE=$1 COMP_POINT=${#1}
    compopt() { echo FILES; }
    _lanebus "${1%% *}" "$2"
    ((${#COMPREPLY[@]} == 0)) || printf '%s\n' "${COMPREPLY[@]}"
)

expect "commands" $'pub\npeek\npurge' "$(completed 'lanebus p' p)"
expect "options" --wait-for "$(completed 'lanebus pub x --wa' --wa)"
expect "values" $'block\noldest\nlowest\nnewest\nreject' "$(completed 'lanebus set x --when-full ' '')"
expect "values after =" fifo "$(completed 'lanebus create x --order=f' f)"
expect "framings" $'lines\nnetstring' "$(completed 'lanebus sub x --framing ' '')"
expect "the daemon's values" $'json\njournal' "$(completed 'lanebusd --log-format j' j)"
expect "files" FILES "$(completed 'lanebusd -c ' '')"

lanebus create -- --exec=true
expect "a name like an option" "" "$(completed 'lanebus sub ' '' | grep -e exec || true)"
expect "the same after --" --exec=true "$(completed 'lanebus sub -- --e' --e)"

name="a:  b \$(touch $work/ran) \`touch $work/ran\` * \\ ! é \"'"
lanebus create "$name"
for start in a: \'a \"a; do
    [[ $start == a: ]] && replaced='' || replaced=a
    word=${start%"$replaced"}$(completed "lanebus sub --count 1 $start" "$replaced")
    expect "bash's $word" "$name" "$(eval "printf %s $word")"
done
expect "fish's name" "$name" "$(HOME=$work XDG_CONFIG_HOME='' XDG_DATA_HOME='' fish --no-config -c "
    source $prefix/share/fish/vendor_completions.d/lanebus.fish; complete -C 'lanebus stat a'")"
zsh -n "$prefix/share/zsh/site-functions/_lanebus"
[[ ! -e $work/ran ]] || fail "completion ran a channel's name"
