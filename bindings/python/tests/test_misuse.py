import errno
import gc
import itertools
import subprocess
import sys
from contextlib import suppress

import pytest
from private_bus import PATIENCE
from support import drain, fails, in_child

import lanebus
from lanebus import _core

REFUSALS = TypeError, ValueError, OverflowError, BufferError, lanebus.Error


def test_every_call_is_refused_after_a_fork_or_a_close(bus, name, queue):
    out, inbox = queue
    out.send(b"job")
    message = inbox.receive(0)
    calls = [lambda: out.send(b""), lambda: out.send_batch([]), lambda: out.request(b""),
             lambda: out.reply(message, b""), lambda: out.send_to(name, b""), lambda: out.id,
             out.flush, out.begin, out.commit, out.rollback, out.wait_consumers, out.fileno,
             out.wait_acknowledged, inbox.receive, inbox.messages, inbox.ack_all, inbox.fileno,
             lambda: inbox.receive_batch(1), lambda: inbox.missed, message.ack, message.give_back,
             lambda: message.extend(1), bus.channels, bus.producer, lambda: bus.consumer(name),
             lambda: bus.purge(name), lambda: bus.create(name), lambda: bus.delete(name)]

    def check(code):
        for call in calls:
            with fails(code):
                call()
        bus.close()

    in_child(lambda: check(errno.ECHILD))
    message.extend(1)  # the child's close left it ours
    bus.close()
    check(errno.EBADF)
    assert (message.data, out.closed, inbox.closed) == (b"job", True, True)


@pytest.mark.parametrize("error, data, keywords", [
    (TypeError, "text", {}),
    (TypeError, b"", {"colour": 1}),
    (TypeError, b"", {"priority": "high"}),
    (TypeError, b"", {"properties": [1]}),
    (TypeError, b"", {"properties": {1: 1}}),
    (TypeError, b"", {"properties": {"a": None}}),
    (ValueError, b"", {"properties": {"a": "\0"}}),
    (ValueError, b"", {"ttl": -1}),
    (ValueError, b"", {"timeout": float("nan")}),
    (OverflowError, b"", {"properties": {"a": 2**63}}),
    (BufferError, memoryview(b"strided")[::2], {}),
    (lanebus.Error, b"", {"priority": 2**32 + 1}),
])
def test_a_bad_argument_sends_nothing(topic, error, data, keywords):
    out, inbox = topic
    with pytest.raises(error):
        out.send(data, **keywords)
    out.send(b"good")
    assert drain(inbox) == [b"good"]


def test_no_arguments_upset_the_extension(bus, queue):
    out, inbox = queue
    out.send(b"job")
    message = inbox.receive(0)
    values = [None, -1, 2**70, "\ud800", "", b"x", {1: 2}, [None], object, message]
    calls = [out.send, out.send_to, out.send_batch, out.reply, message.extend, message.__exit__,
             inbox.messages, bus.stat, bus.settings, bus.purge, bus.unsubscribe, bus.delete,
             _core.Producer, _core.Consumer, _core.Connection, _core.Handle, _core.Loop,
             lanebus.Message, object.__new__]
    for call, count in itertools.product(calls, range(3)):
        for arguments in itertools.product(values, repeat=count):
            with suppress(*REFUSALS):
                call(*arguments)
    with pytest.raises(TypeError):
        type("Both", (_core.Producer, _core.Consumer), {})
    with pytest.raises(TypeError):
        out.__class__ = lanebus.Consumer
    assert inbox.receive(0).data == b"x"


def test_an_argument_may_close_the_bus_while_it_is_converted(bus, topic):
    class Priority:
        def __index__(self):
            bus.close()
            return 1

    topic[0].send(b"", priority=Priority())
    assert topic[0].closed


def test_the_interpreter_exits_with_everything_in_use(bus, name):
    bus.create(name, kind="queue")
    subprocess.run([sys.executable, "-X", "dev", "-c", f"""if True:
        import lanebus, threading
        bus = lanebus.connect()
        inbox, out = bus.consumer("{name}"), bus.producer("{name}")
        out.send(b"job")
        loop = inbox.messages(copy=False)
        view = next(loop).view()
        idle = bus.consumer("{name}-idle")
        def poll():
            while True:
                list(idle.messages(0.0001))
        for wait in poll, lambda: out.wait_consumers(9):
            threading.Thread(target=wait, daemon=True).start()
        """], check=True, timeout=PATIENCE)
    assert bus.consumer(name).receive(PATIENCE).deliveries == 2


def test_nothing_leaks(bus, name):
    bus.create(name, kind="queue")
    payload, properties = bytearray(b"x"), {"text": "a" * 9, "real": 1.5, "bytes": b"bytes"}

    def exercise():
        with lanebus.connect() as own:
            out, inbox = own.producer(name), own.consumer(name)
            out.send(payload, properties=properties, timeout=1)
            out.send_batch([payload, payload])
            for bad in lambda: out.send_batch([payload, 1]), lambda: out.send(payload, priority=11):
                with suppress(*REFUSALS):
                    bad()
            with inbox.receive(0, copy=False) as message:
                assert (message.view(), message.properties) == (payload, properties)
            inbox.receive_batch(1, 0)[0].give_back()
            assert drain(inbox) == [payload, payload] and own.stat(name)

    def census():
        for _ in range(100):
            exercise()
        sys._clear_type_cache()
        gc.collect()
        watched = (payload, properties, lanebus.Message, lanebus.Producer, lanebus.Consumer,
                   lanebus.Outcome.STORED, lanebus.Error, _core.Loop, _core.Connection)
        return [sys.getrefcount(item) for item in watched], sys.getallocatedblocks()

    (references, blocks), (later_references, later_blocks) = census(), census()
    assert later_references == references
    assert later_blocks - blocks < 50  # a leak would add one in each round
