#!/bin/sh
# Plays the demo's scenes on a private bus, and leaves nothing behind. Runs from the build folder.
set -eu
here=$(dirname "$0")

trap 'exit 130' HUP INT PIPE TERM
LANEBUS_DIR=$(mktemp -d -t lanebus-demo.XXXXXX)
export LANEBUS_DIR

clean_up() {
    trap '' HUP INT PIPE TERM
    "$here/../bin/lanebus" stop || true
    rm -rf "$LANEBUS_DIR"
}
trap clean_up EXIT

# Detached, the daemon is out of Ctrl-C's reach, so it is still there to clean up after the scenes.
"$here/../bin/lanebusd" --background
"$here/demo-scenes"
