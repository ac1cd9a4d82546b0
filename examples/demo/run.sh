#!/bin/sh
# Plays the demo's scenes on a private bus, and leaves nothing behind. Runs from the build folder.
set -eu
here=$(dirname "$0")

# A signal while the daemon starts or stops could leave it running.
hold_signals() {
    trap '' HUP INT PIPE TERM
}

hold_signals
LANEBUS_DIR=$(mktemp -d -t lanebus-demo.XXXXXX)
LANEBUS_STATE_DIR=$LANEBUS_DIR/state
export LANEBUS_DIR LANEBUS_STATE_DIR
trap 'hold_signals; "$here/../bin/lanebus" stop || true; rm -rf "$LANEBUS_DIR"' EXIT

# Detached, the daemon is out of Ctrl-C's reach, so it is still there to clean up after the scenes.
"$here/../bin/lanebusd" --background
trap 'exit 130' HUP INT PIPE TERM
"$here/demo-scenes"
