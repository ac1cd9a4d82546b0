"""Runs the real daemon on a bus of its own."""
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import lanebus

BUILD = Path(os.environ["LANEBUS_BUILD"])
PATIENCE = 30


class Daemon(NamedTuple):
    directory: str
    pid: int


@contextmanager
def private_bus() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="lanebus-python-") as folder:
        directory = f"{folder}/bus"
        with subprocess.Popen([BUILD / "bin/lanebusd", "--dir", directory, "--log-level", "error",
                               "--state-dir", f"{folder}/state"]) as daemon:
            try:
                lanebus.connect(directory, wait=PATIENCE).close()
                yield Daemon(directory, daemon.pid)
            finally:
                try:
                    with lanebus.connect(directory) as bus:
                        for channel in bus.channels():
                            try:
                                bus.delete(channel["name"])
                            except lanebus.NotFound:  # its last client has just left
                                pass
                finally:
                    daemon.terminate()
