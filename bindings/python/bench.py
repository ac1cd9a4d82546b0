"""Measures lanebus beside pyzmq, between two processes, in interleaved rounds.

Payloads are numbered, and the receiver compares each whole with the one that is due. An empty
message ends a run, so that the count is checked too."""
import asyncio
import itertools
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import zmq
import zmq.asyncio
from private_bus import PATIENCE, private_bus

import lanebus

ROUNDS = 5
BATCH = 100
DISTINCT_PAYLOADS = 101

start_line = multiprocessing.Barrier(2)


class Row(NamedTuple):
    title: str
    work: str
    size: int
    count: int

    def payloads(self):
        distinct = [bytes([n]) * self.size for n in range(DISTINCT_PAYLOADS)]
        return [*itertools.islice(itertools.cycle(distinct), self.count), b""]


ROWS = [
    Row("Stream, 64 B", "stream", 64, 500_000),
    Row(f"Stream, 64 B, batches of {BATCH}", "batches", 64, 500_000),
    Row("Stream, 1 KiB", "stream", 1024, 200_000),
    Row("Stream, 32 kB", "stream", 32_000, 20_000),
    Row("Round trip, 64 B", "round_trip", 64, 3_000),
    Row("Stream, 64 B, asyncio", "in_loop", 64, 30_000),
]


class Disorder(Exception):
    """A message was lost, repeated, changed or out of order."""


class Lanebus:
    def __init__(self, directory, row, outgoing, incoming):
        self.bus = lanebus.connect(directory)
        self.out, self.inbox = self.bus.producer(outgoing), self.bus.consumer(incoming)
        self.send = self.out.send
        self.out.wait_consumers(1, PATIENCE)

    def close(self):
        self.bus.close()

    def send_stream(self, payloads):
        send = self.send
        for payload in payloads:
            send(payload)

    def receive_stream(self, payloads):
        receive = self.inbox.receive
        for due in payloads:
            if receive().data != due:
                raise Disorder

    def send_batches(self, payloads):
        for i in range(0, len(payloads), BATCH):
            self.out.send_batch(payloads[i:i + BATCH])

    def receive_batches(self, payloads):
        done = 0
        while done < len(payloads):
            batch = [message.data for message in self.inbox.receive_batch(BATCH)]
            if batch != payloads[done:done + len(batch)]:
                raise Disorder
            done += len(batch)

    def send_round_trip(self, payloads):
        for payload in payloads:
            self.send(payload)
            self.receive_stream([payload])

    def receive_round_trip(self, payloads):
        for payload in payloads:
            self.receive_stream([payload])
            self.send(payload)

    async def send_in_loop(self, payloads):
        for payload in payloads:
            await self.out.send_async(payload)

    async def receive_in_loop(self, payloads):
        for due in payloads:
            if (await self.inbox.receive_async()).data != due:
                raise Disorder


class Pyzmq:
    """PUSH and PULL over ipc://, with long queues and large buffers, past the Python wrapper."""

    def __init__(self, directory, row, outgoing, incoming):
        self.context = zmq.Context()
        self.context.sndhwm = self.context.rcvhwm = min(65536, (32 << 20) // row.size)
        self.context.sndbuf = self.context.rcvbuf = 4 << 20
        self.context.immediate = True
        self.out, self.inbox = self.context.socket(zmq.PUSH), self.context.socket(zmq.PULL)
        self.inbox.bind(f"ipc://{directory}/../{incoming}")
        start_line.wait(PATIENCE)
        self.out.connect(f"ipc://{directory}/../{outgoing}")
        self.out.poll(PATIENCE * 1000, zmq.POLLOUT)
        self.send = super(zmq.Socket, self.out).send

    def close(self):
        self.context.destroy()

    def receive_stream(self, payloads):
        receive = self.inbox.recv
        for due in payloads:
            if receive() != due:
                raise Disorder

    # It has no batch calls: a multipart message is a loop of these in Python.
    send_stream = send_batches = Lanebus.send_stream
    receive_batches = receive_stream
    send_round_trip, receive_round_trip = Lanebus.send_round_trip, Lanebus.receive_round_trip

    async def send_in_loop(self, payloads):
        out = zmq.asyncio.Socket.from_socket(self.out)
        for payload in payloads:
            await out.send(payload)

    async def receive_in_loop(self, payloads):
        inbox = zmq.asyncio.Socket.from_socket(self.inbox)
        for due in payloads:
            if await inbox.recv() != due:
                raise Disorder


def play(entrant, directory, row, role, outgoing, incoming):
    """Returns when it started and ended."""
    payloads, side = row.payloads(), entrant(directory, row, outgoing, incoming)
    start_line.wait(PATIENCE)
    start = time.monotonic()
    if coroutine := getattr(side, f"{role}_{row.work}")(payloads):
        asyncio.run(coroutine)
    end = time.monotonic()
    start_line.wait(PATIENCE)
    side.close()
    return start, end


def rate(pool, entrant, directory, row, run):
    there, back = f"there-{run}", f"back-{run}"
    sides = [pool.submit(play, entrant, directory, row, "send", there, back),
             pool.submit(play, entrant, directory, row, "receive", back, there)]
    starts, ends = zip(*(side.result() for side in sides))
    return row.count / (max(ends) - min(starts))


def summary(rates):
    return f"{statistics.median(rates) / 1e3:,.1f} ({min(rates) / 1e3:,.1f} to " \
           f"{max(rates) / 1e3:,.1f})"


def main():
    print(f"Thousands a second: median (range) of {ROUNDS} rounds; pyzmq {zmq.__version__}\n")
    print("| Work | lanebus | pyzmq | Ratio |\n|---|---|---|---|")
    runs = itertools.count()
    with (private_bus() as daemon,
          ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool):
        for row in ROWS:
            ours, theirs = zip(*([rate(pool, entrant, daemon.directory, row, next(runs))
                                  for entrant in (Lanebus, Pyzmq)] for _ in range(ROUNDS)))
            ratio = statistics.median(ours) / statistics.median(theirs)
            print(f"| {row.title} | {summary(ours)} | {summary(theirs)} | {ratio:.1f} x |",
                  flush=True)


if __name__ == "__main__":
    main()
