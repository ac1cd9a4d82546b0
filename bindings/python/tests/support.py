import os
import sys
import threading
from contextlib import contextmanager

import pytest

import lanebus


class Failure(Exception):
    """Of a handler."""


@contextmanager
def fails(code, text=None):
    with pytest.raises(lanebus.Error, match=text) as caught:
        yield caught
    assert caught.value.errno == code


def drain(consumer):
    return [message.data for message in consumer.messages(0)]


@contextmanager
def once_the_gil_is_dropped(action):
    """Runs the action on another thread, which cannot take the GIL by force."""
    interval, go = sys.getswitchinterval(), threading.Event()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=lambda: go.wait() and action())
    thread.start()
    go.set()
    try:
        yield
    finally:
        thread.join()
        sys.setswitchinterval(interval)


def in_child(check):
    pid = os.fork()
    if pid == 0:
        try:
            check()
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0
