"""A connection to the bus: opens producers and consumers, and manages channels."""
import os
import sys
import weakref
from typing import Any, Literal, Self, TypeVar

from . import _core
from ._consumer import Consumer
from ._endpoint import Endpoint
from ._producer import Producer

E = TypeVar("E", bound=Endpoint)
Setting = str | int | None
IfMissing = Literal["create", "wait", "fail"]
Spin = Literal["adaptive", "never", "always"]


def _texts(settings: dict[str, Setting]) -> dict[str, str]:
    return {name.replace("_", "-"): str(value) for name, value in settings.items()}


def _choice(name: str, word: str, *words: str) -> int:
    if word not in words:
        raise ValueError(f"{name} is {word!r}; it must be one of {', '.join(words)}")
    return words.index(word)


def _if_missing(word: IfMissing) -> int:
    return _choice("if_missing", word, "create", "wait", "fail")


class Bus:
    """Threads may share it. Settings are keywords, as in when_full="oldest" or ttl="250ms"."""

    def __init__(self, connection: _core.Connection):
        self._connection = connection
        self._endpoints: set[weakref.ref[Endpoint]] = set()

    def close(self) -> None:
        """Close it, with its producers and consumers."""
        self._connection.close()
        for reference in self._endpoints.copy():
            if endpoint := reference():
                endpoint.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _own(self, endpoint: E) -> E:
        self._endpoints.add(weakref.ref(endpoint, self._endpoints.discard))
        return endpoint

    def producer(self, channel: str | None = None, *, timeout: float | None = 10,
                 pipelined: bool = False, if_missing: IfMissing = "create",
                 wait: float | None = None, **settings: Setting) -> Producer:
        """Open a producer. Without a channel it is unbound, for send_to() and reply()."""
        return self._own(Producer(self._connection, channel, _texts(settings),
                                  _if_missing(if_missing), wait, timeout, pipelined))

    def consumer(self, channel: str, *, subscription: str | None = None, label: str | None = None,
                 lossy: bool = False, depth: int = 0, browse: bool = False,
                 spin: Spin = "adaptive", direct_wake: bool = False,
                 if_missing: IfMissing = "create", wait: float | None = None,
                 **settings: Setting) -> Consumer:
        """Open a consumer. Its label is by default the script's name."""
        if label is None and sys.argv:
            label = os.path.basename(sys.argv[0]).encode(errors="replace").decode() or None
        return self._own(Consumer(
            self._connection, channel, _texts(settings), _if_missing(if_missing), wait,
            subscription, label, lossy, depth, browse,
            _choice("spin", spin, "adaptive", "never", "always"), direct_wake))

    def create(self, channel: str, **settings: Setting) -> None:
        """Make a static channel, or make a dynamic one static."""
        self._connection.configure(channel, _texts(settings), True)

    def set(self, channel: str, **settings: Setting) -> None:
        """Change all these settings, or none."""
        self._connection.configure(channel, _texts(settings), False)

    def settings(self, channel: str) -> dict[str, str | int]:
        """Read every setting, in a form that create() takes."""
        return self._connection.settings(channel)

    def delete(self, channel: str) -> None:
        """Delete a channel. Its consumers can still take what is stored."""
        self._connection.delete(channel)

    def stat(self, channel: str) -> dict[str, Any]:
        """Describe a channel, with the fields of struct lanebus_channel_stat."""
        return self._connection.stat(channel)[0]

    def channels(self) -> list[dict[str, Any]]:
        """Describe every channel, sorted by name."""
        return self._connection.stat(None)

    def purge(self, channel: str, subscription: str | None = None, *, parked: bool = False) -> int:
        """Drop the messages that no consumer holds, or only the parked ones. Return how many."""
        return self._connection.purge(channel, subscription, parked)

    def retry(self, channel: str, subscription: str | None = None) -> int:
        """Have parked messages delivered again. Return how many."""
        return self._connection.retry(channel, subscription)

    def unsubscribe(self, channel: str, subscription: str) -> None:
        """Delete a named subscription, with what waits for it."""
        self._connection.unsubscribe(channel, subscription)


def connect(directory: str | os.PathLike[str] | None = None, *, timeout: float | None = None,
            wait: float | None = None) -> Bus:
    """Connect, waiting `wait` for a daemon to start and `timeout` (10 s) for each answer."""
    return Bus(_core.Connection(os.fsencode(directory or ""), timeout, wait))
