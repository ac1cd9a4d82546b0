import errno
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from private_bus import PATIENCE
from support import Failure, drain, fails, once_the_gil_is_dropped

import lanebus

LONG = 10 * PATIENCE

# Each waits, on a channel that has one unacknowledged message and room for one more.
WAITS = {
    "receive": lambda out, inbox: inbox.receive(),
    "receive_batch": lambda out, inbox: inbox.receive_batch(2),
    "send": lambda out, inbox: [out.send(b""), out.send(b"")],
    "send_batch": lambda out, inbox: out.send_batch([b"", b""]),
    "wait_consumers": lambda out, inbox: out.wait_consumers(2),
    "wait_acknowledged": lambda out, inbox: out.wait_acknowledged(),
    "request": lambda out, inbox: out.request(b""),
}

DAEMON_WAITS = {
    "connect": lambda bus, out: lanebus.connect(timeout=LONG),
    "open": lambda bus, out: bus.consumer(out.channel),
    "first send_to": lambda bus, out: bus.producer().send_to(out.channel, b""),
    "first request": lambda bus, out: out.request(b""),
    "stat": lambda bus, out: bus.channels(),
    "persistent send": lambda bus, out: out.send(b""),
    "commit": lambda bus, out: [out.begin(), out.send(b""), out.commit()],
}


@pytest.fixture
def consumers_bus(bus):
    with lanebus.connect() as other:
        yield other


@pytest.fixture
def stuck(bus, consumers_bus, name):
    out = bus.producer(name, max_messages=2, confirm=True, timeout=LONG)
    inbox = consumers_bus.consumer(name)
    out.send(b"held")
    inbox.receive(0)
    return out, inbox


@contextmanager
def stopped(daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, daemon.pid, os.WSTOPPED)
        yield
    finally:
        os.kill(daemon.pid, signal.SIGCONT)


@contextmanager
def ctrl_c():
    # A shell's background job starts with SIGINT ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with once_the_gil_is_dropped(lambda: signal.raise_signal(signal.SIGINT)):
        with pytest.raises(KeyboardInterrupt):
            yield
    signal.signal(signal.SIGINT, usual)


@contextmanager
def forking_handler():
    """Its child returns into the wait, and must get ECHILD from that."""
    parent = os.getpid()

    def fork(*_):
        if child := os.fork():
            raise Failure(os.waitpid(child, 0)[1])

    usual = signal.signal(signal.SIGUSR1, fork)
    with pytest.raises(Failure, match="^0$"):
        with once_the_gil_is_dropped(lambda: signal.raise_signal(signal.SIGUSR1)):
            try:
                yield
            finally:
                if os.getpid() != parent:
                    os._exit(getattr(sys.exception(), "errno", 0) != errno.ECHILD)
    signal.signal(signal.SIGUSR1, usual)


@pytest.mark.parametrize("signalled", [ctrl_c, forking_handler])
@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
def test_a_signal_ends_a_wait(stuck, wait, signalled):
    with signalled():
        wait(*stuck)
    stuck[0].wait_consumers(1)


@pytest.mark.parametrize("signalled", [ctrl_c, forking_handler])
@pytest.mark.parametrize("wait", DAEMON_WAITS.values(), ids=DAEMON_WAITS)
def test_a_signal_ends_a_wait_for_a_stopped_daemon(daemon, bus, name, wait, signalled):
    bus.create(name, kind="queue", persist="all")
    with lanebus.connect(timeout=LONG) as patient, bus.consumer(name):
        out = patient.producer(name, timeout=LONG)
        with stopped(daemon), signalled():
            wait(patient, out)
        assert patient.settings(name)["persist"] == "all"


def test_ctrl_c_ends_a_wait_beside_the_call_of_another_thread(daemon, bus):
    with lanebus.connect(timeout=LONG) as patient, ThreadPoolExecutor() as pool, stopped(daemon):
        pool.submit(patient.channels)
        with ctrl_c():
            patient.channels()


def test_ctrl_c_ends_a_wait_for_something_to_appear(bus, tmp_path):
    with ctrl_c():
        lanebus.connect(tmp_path, wait=LONG)
    with ctrl_c():
        bus.consumer("absent", if_missing="wait", wait=LONG)


def test_a_wait_goes_on_after_a_signal_handler_that_returns(topic):
    out, inbox = topic
    usual = signal.signal(signal.SIGUSR1, lambda *_: out.send(b"from the handler"))
    with once_the_gil_is_dropped(lambda: signal.raise_signal(signal.SIGUSR1)):
        assert inbox.receive().data == b"from the handler"
    signal.signal(signal.SIGUSR1, usual)


@pytest.mark.parametrize("call", WAITS)
def test_closing_the_bus_ends_the_wait_of_another_thread(bus, consumers_bus, stuck, call):
    its_bus = consumers_bus if call.startswith("receive") else bus
    with pytest.raises(lanebus.Closed), once_the_gil_is_dropped(its_bus.close):
        WAITS[call](*stuck)


def test_a_close_ends_a_loop(topic):
    with once_the_gil_is_dropped(topic[1].close):
        assert list(topic[1]) == []


def test_a_second_thread_is_refused_but_can_interrupt(topic):
    inbox = topic[1]

    def intrude():
        try:
            with fails(errno.EBUSY, "one thread at a time"):
                inbox.receive(0)
        finally:
            inbox.interrupt()

    with fails(errno.EINTR), once_the_gil_is_dropped(intrude):
        inbox.receive()


def test_calls_that_need_not_wait_keep_the_gil(topic):
    out, inbox = topic
    ran = []
    with once_the_gil_is_dropped(lambda: ran.append(True)):
        for _ in range(20000):
            out.send(b"x")
        assert (len(drain(inbox)), ran) == (20000, [])


def test_a_timeout_of_several_slices_is_one_wait(bus, name, stuck):
    out = stuck[0]
    out.send(b"")
    start = time.monotonic()
    with pytest.raises(lanebus.Timeout):
        out.send(b"", timeout=0.12)
    assert time.monotonic() - start >= 0.12
    assert bus.stat(name)["losses"]["rejected"] == 1
