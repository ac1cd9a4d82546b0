"""The ways to receive that build on the extension's."""
import errno
from collections.abc import AsyncIterator, Callable, Iterator
from types import AsyncGeneratorType, CoroutineType, GeneratorType

from . import _core
from ._core import Message
from ._endpoint import Endpoint
from ._results import Closed, Timeout

# What a call returns when it has not run the function's body.
_DEFERRED = (CoroutineType, GeneratorType, AsyncGeneratorType)


class Consumer(_core.Consumer, Endpoint):
    """Receives from one channel. Bus.consumer() opens it."""

    __slots__ = ("__weakref__",)

    def __iter__(self) -> Iterator[Message]:
        return self.messages()

    def __aiter__(self) -> AsyncIterator[Message]:
        return self.messages_async()

    def serve(self, handler: Callable[[Message], object], timeout: float | None = None) -> None:
        """Call the handler with each message. If it raises, log that and give the message back."""
        import logging
        for message in self.messages(timeout):
            result = None
            try:
                with message:
                    if isinstance(result := handler(message), _DEFERRED):
                        raise TypeError(f"the handler returned {result!r}, which serve() does not "
                                        "run; use a plain function, or `async for`")
            except Exception:
                if isinstance(result, _DEFERRED):
                    raise
                logging.getLogger("lanebus").exception("a job of %s failed", self.channel)

    async def receive_async(self, timeout: float | None = None, *, copy: bool = True) -> Message:
        """As receive(). If it is cancelled, it has taken nothing."""
        return await self._persist(lambda: self.receive(0, copy=copy), timeout)

    async def receive_batch_async(self, limit: int, /, timeout: float | None = None, *,
                                  copy: bool = True) -> list[Message]:
        """As receive_batch(). If it is cancelled, it has taken nothing."""
        return await self._persist(lambda: self.receive_batch(limit, 0, copy=copy), timeout)

    def messages_async(self, timeout: float | None = None, *,
                       copy: bool = True) -> AsyncIterator[Message]:
        """As messages(), for `async for`."""
        return _AsyncLoop(self, self.messages(0, copy=copy), timeout)


class _AsyncLoop(AsyncIterator[Message]):
    """Not a generator, which would give its message back only once the event loop finalised it."""

    def __init__(self, consumer: Consumer, waiting: Iterator[Message], timeout: float | None):
        self._consumer, self._waiting, self._timeout = consumer, waiting, timeout

    def _take(self) -> Message:
        for message in self._waiting:
            return message
        raise Timeout(errno.EAGAIN, "no message came in time")

    async def __anext__(self) -> Message:
        try:
            return await self._consumer._persist(self._take, self._timeout)
        except (Timeout, Closed):
            raise StopAsyncIteration from None
