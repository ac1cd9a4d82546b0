"""producer.py CHANNEL COUNT: waits for a consumer, then sends "python 0", "python 1" and so on."""
import sys

import lanebus

with lanebus.connect() as bus:
    out = bus.producer(sys.argv[1])
    out.wait_consumers(1)  # a message goes to the consumers that are there
    for i in range(int(sys.argv[2])):
        out.send(f"python {i}".encode())
