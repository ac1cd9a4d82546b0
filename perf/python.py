"""One stream of bindings/python/bench.py, for lanebus-perf. Prints its messages a second."""
import ctypes
import multiprocessing
import os
import signal
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

import bench

PR_SET_PDEATHSIG = 1


def die_with_parent():
    """lanebus-perf kills only the process that it started."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


name, directory, size, count = sys.argv[1:]
entrant = {"lanebus": bench.Lanebus, "pyzmq": bench.Pyzmq}[name]
if entrant is bench.Pyzmq:  # it puts its sockets beside the folder that it is given
    directory = tempfile.mkdtemp(dir=directory)
row = bench.Row("", "stream", int(size), int(count))
with ProcessPoolExecutor(2, multiprocessing.get_context("fork"), die_with_parent) as pool:
    rate = bench.rate(pool, entrant, directory, row, 0)
os.write(1, b"%f\n" % rate)  # in one piece, however standard output is buffered
