"""What producers and consumers share: closing, and waiting in an event loop."""
import errno
import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Self, TypeVar

from . import _core
from ._results import Timeout

T = TypeVar("T")

# A task that never has to wait would starve the others, and could not be cancelled.
_turn_is_over = itertools.cycle([False] * 63 + [True])

# How to wake each task that waits, and what it waits on.
_sleepers: dict[Callable[[], object], "Endpoint"] = {}
os.register_at_fork(after_in_child=_sleepers.clear)


class Endpoint(_core.Handle):
    __slots__ = ()

    def close(self) -> None:
        """End the calls that wait, and give back unacknowledged messages. Safe at any time."""
        super().close()
        for wake, endpoint in _sleepers.copy().items():
            if endpoint is self:
                with suppress(RuntimeError):  # its loop is closed
                    wake()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _persist(self, attempt: Callable[[], T], timeout: float | None) -> T:
        """Repeat a call that does not wait. Nothing is awaited once it has succeeded."""
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"a time is {timeout!r}; it must be 0 seconds or more")
        deadline = None if timeout is None else monotonic() + timeout
        if next(_turn_is_over):
            import asyncio  # slow to import, and most programs do without it
            await asyncio.sleep(0)
        while True:
            try:
                return attempt()
            except Timeout as error:
                left = None if deadline is None else deadline - monotonic()
                if error.errno != errno.EAGAIN or (left is not None and left <= 0):
                    raise
            await self._readable(left)

    async def _readable(self, timeout: float | None) -> None:
        import asyncio
        loop, ready = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(ready.set)

        # The loop takes one reader for a descriptor, and a close must not pull it away.
        fd = os.dup(self.fileno())
        timer = None if timeout is None else loop.call_later(timeout, ready.set)
        try:
            _sleepers[wake] = self
            loop.add_reader(fd, ready.set)
            if not self.closed:
                await ready.wait()
        finally:
            _sleepers.pop(wake, None)
            if timer:
                timer.cancel()
            loop.remove_reader(fd)
            os.close(fd)
