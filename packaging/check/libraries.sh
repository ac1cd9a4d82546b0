# The libraries export what their headers declare, and programs build with them in every way.
examples=$prefix/share/doc/lanebus/examples

# Besides the calls, they define their version and the base of their probes.
exports() {
    nm --defined-only --extern-only "$@" |
        awk 'NF == 3 && $2 != "A" && $3 != "_.stapsdt.base" { sub(/@.*/, ""); print $3 }' | sort
}

for name in lanebus lanebusd; do
    declared=$($CC -E -P "$prefix/include/$name.h" | grep -v '^typedef' |
        grep -oP "\\b${name}_\\w+(?=\\()" | sort -u)
    expect "exports of lib$name.so" "$declared" "$(exports -D "$prefix/lib/lib$name.so")"
    expect "exports of lib$name.a" "$declared" "$(exports "$prefix/lib/lib$name.a")"
done

# run_examples FOLDER SUFFIX
run_examples() {
    local needed=$'liblanebus.so.0\nliblanebusd.so.0'
    [[ $2 != _static ]] || needed=
    expect "libraries of $1/embedded$2" "$needed" \
        "$(objdump -p "$1/embedded$2" | awk '$1 == "NEEDED" && /lanebus/ { print $2 }' | sort)"
    timeout 60 "$1/producer$2" &
    expect "$1/consumer$2" $'priority 9: wake up\npriority 4: hello' "$(timeout 60 "$1/consumer$2")"
    wait $!
    expect "$1/embedded$2" hello "$(timeout 60 "$1/embedded$2" "$work/inner")"
}

flags() { PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config "$@"; }

mkdir "$work/pc"
expect "pkg-config's version" "$VERSION" "$(flags --modversion lanebus)"
# shellcheck disable=SC2046,SC2086 # lists of flags and of names
for name in producer consumer embedded; do
    [[ $name == embedded ]] && modules="lanebus lanebusd" || modules=lanebus
    $CC -c "$examples/$name.c" $(flags --cflags $modules) -o "$work/pc/$name.o"
    $CC "$work/pc/$name.o" $(flags --libs $modules) -o "$work/pc/$name"
    $CC "$work/pc/$name.o" -Wl,-Bstatic $(flags --static --libs $modules) -Wl,-Bdynamic \
        -o "$work/pc/${name}_static"
done
LD_LIBRARY_PATH=$prefix/lib run_examples "$work/pc" ""
run_examples "$work/pc" _static

# From the stage, which is not where it was meant to be.
cmake -S packaging/check/cmake -B "$work/cmake" -DCMAKE_PREFIX_PATH="$stage$prefix" \
    -DEXAMPLES="$examples" -DVERSION="${VERSION%.*}" >/dev/null
cmake --build "$work/cmake" >/dev/null
! grep -rqF -e "system $prefix/" -e " $prefix/lib" "$work/cmake/CMakeFiles" ||
    fail "the CMake package is not relocatable"
run_examples "$work/cmake" ""
run_examples "$work/cmake" _static
