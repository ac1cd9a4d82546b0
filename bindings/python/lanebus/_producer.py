"""The ways to send that build on the extension's."""
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from . import _core
from ._endpoint import Endpoint
from ._results import Error, Outcome


class Producer(_core.Producer, Endpoint):
    """Sends to one channel, or to any if it is unbound. Bus.producer() opens it."""

    __slots__ = ("__weakref__",)

    def flush(self, timeout: float | None = None) -> None:
        """Wait until all that a pipelined producer has sent is on disk."""
        self._flush(timeout)

    def wait_consumers(self, count: int = 1, timeout: float | None = None) -> None:
        """Wait until this many consumers are attached."""
        self._wait_consumers(count, timeout)

    def wait_acknowledged(self, timeout: float | None = None) -> list[dict[str, Any]]:
        """Under confirm=yes, wait for every subscription. Return the consumers that failed."""
        return self._wait_acknowledged(timeout)

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Store all the sends of a block, or none if it raises or they do not fit."""
        self.begin()
        try:
            yield self
            self.commit()
        except BaseException:
            with suppress(Error):  # a close, and most failures of a commit, have ended it
                self.rollback()
            raise

    async def send_async(self, data: "_core._Payload", /, *, priority: int | None = None,
                         ttl: float | None = None, persistent: bool | None = None,
                         properties: "_core._Properties | None" = None,
                         timeout: float | None = None) -> Outcome:
        """As send(), but wait for room in the event loop. If it is cancelled, it sent nothing."""
        return await self._persist(
            lambda: self.send(data, priority=priority, ttl=ttl, persistent=persistent,
                              properties=properties, timeout=0), timeout)
