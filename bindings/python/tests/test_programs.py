"""Runs the examples, also against those in C and C++."""
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from private_bus import BUILD, PATIENCE

from lanebus import _core

EXAMPLES = Path(__file__).parents[3] / "examples/python"


def python(example, *arguments):
    return [sys.executable, "-W", "error", EXAMPLES / example, *arguments]


def run(command):
    return subprocess.check_output(command, text=True, timeout=PATIENCE).splitlines()


@contextmanager
def running(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield lambda: process.communicate(timeout=PATIENCE)[0].splitlines()
        finally:
            process.kill()
    assert process.returncode == 0


def test_c_and_cpp_and_python_exchange_messages_on_one_channel(bus):
    producers = [
        ([BUILD / "examples/producer"], ["wake up", "hello"]),
        ([BUILD / "examples/cpp/producer", "greetings", "2"], ["c++ 0", "c++ 1"]),
        (python("producer.py", "greetings", "2"), ["python 0", "python 1"]),
    ]
    for producer, texts in producers:
        with (running([BUILD / "examples/consumer"]) as in_c,
              running([BUILD / "examples/cpp/consumer", "greetings", "2"]) as in_cpp,
              running(python("consumer.py", "greetings", "2")) as in_python):
            bus.producer("greetings").wait_consumers(3, PATIENCE)
            run(producer)
            assert [line.partition(": ")[2] for line in in_c()] == in_cpp() == in_python() == texts


@pytest.mark.parametrize("example, output", [
    ("jobs.py", ["did resize", "upload failed", "did upload", "did notify"]),
    ("service.py", ["PING", "PONG"]),
])
def test_an_example_runs(bus, example, output):
    assert run(python(example)) == output


def test_the_extension_exports_nothing_of_the_library():
    assert _core.__file__.endswith(".abi3.so")
    assert run(["nm", "-Dj", "--defined-only", _core.__file__]) == ["PyInit__core"]
