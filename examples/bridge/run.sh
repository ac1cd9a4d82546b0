#!/usr/bin/env bash
# Joins two private buses through a NATS server on loopback, and sends orders from east to west.
# Usage: make build/examples/bridge && build/examples/bridge
set -euo pipefail
PATH=$(dirname "$(realpath "$0")")/../bin:$PATH:/usr/sbin
unset "${!NATS_@}"
folder=$(mktemp -d)
server= bridges=()

# on BUS COMMAND...: as if on that bus's host.
on() { LANEBUS_DIR=$folder/$1 LANEBUS_STATE_DIR=$folder/$1-state exec "${@:2}"; }

finish() {
    for pid in "${bridges[@]}" $server; do
        kill "$pid" && wait "$pid" || true
    done
    for bus in east west; do
        (on $bus lanebus stop) || true
    done
    rm -rf "$folder"
}
trap finish EXIT

# The server picks a free port, and writes its URL to a file.
nats-server --addr 127.0.0.1 --port -1 --jetstream --store_dir "$folder" \
    --ports_file_dir "$folder" --log "$folder/server.log" &
server=$!
until url=$(grep -soh 'nats://[0-9.:]*' "$folder"/*.ports); do
    kill -0 $server
    sleep 0.01
done

for bus in east west; do
    (on $bus lanebusd --background)
    (on $bus lanebus create orders --queue --persist all)
done
on east lanebus bridge --server "$url" --name east --out orders &
bridges+=($!)
on west lanebus bridge --server "$url" --name west --in orders &
bridges+=($!)

(on east lanebus pub orders "order 1" "order 2")
(on west lanebus sub orders --count 2) | sed 's/^/west got: /'
