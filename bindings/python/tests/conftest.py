import faulthandler
import gc
import os

import pytest
from private_bus import PATIENCE, private_bus

import lanebus


@pytest.fixture(scope="session")
def daemon():
    with private_bus() as daemon:
        os.environ["LANEBUS_DIR"] = daemon.directory
        gc.freeze()  # keeps the collection after each test short
        yield daemon


@pytest.fixture
def bus(daemon):
    """Also fails a test that hangs, or leaks a descriptor."""
    faulthandler.dump_traceback_later(2 * PATIENCE, exit=True, file=2)
    descriptors = os.listdir("/proc/self/fd")
    with lanebus.connect() as bus:
        yield bus
    faulthandler.cancel_dump_traceback_later()
    gc.collect()
    assert os.listdir("/proc/self/fd") == descriptors


@pytest.fixture
def name(request):
    return f"channel-{request.session.items.index(request.node)}"


@pytest.fixture
def topic(bus, name):
    return bus.producer(name), bus.consumer(name)


@pytest.fixture
def queue(bus, name):
    bus.create(name, kind="queue")
    return bus.producer(name), bus.consumer(name)
