"""consumer.py CHANNEL COUNT: prints that many messages, one on each line."""
import sys

import lanebus

with lanebus.connect() as bus:
    inbox = bus.consumer(sys.argv[1])
    for _ in range(int(sys.argv[2])):
        with inbox.receive() as message:
            print(message.data.decode(), flush=True)
