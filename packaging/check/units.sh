# systemd accepts the units, and finds their program and their manual.
verify() {
    MANPATH=$prefix/share/man XDG_RUNTIME_DIR=$work systemd-analyze verify "$@" 2>&1 ||
        echo "status $?"
}

expect "the system units" "" "$(verify "$prefix"/lib/systemd/system/lanebusd.*)"
expect "the user units" "" "$(verify --user "$prefix"/share/systemd/user/lanebusd.*)"
systemd-sysusers --dry-run --root="$work" "$prefix/lib/sysusers.d/lanebus.conf" 2>/dev/null
