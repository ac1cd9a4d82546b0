# A C++ program builds through pkg-config and through CMake.
readings=$'sensor 3: 99.0\nsensor 1: 20.5\nsensor 2: 20.5'

# shellcheck disable=SC2046 # a list of flags
$CXX -std=c++20 "$examples/cpp/typed.cpp" $(flags --cflags --libs lanebus) -o "$work/pc/typed"
expect "$work/pc/typed" "$readings" "$(LD_LIBRARY_PATH=$prefix/lib timeout 60 "$work/pc/typed")"
expect "$work/cmake/typed" "$readings" "$(timeout 60 "$work/cmake/typed")"
