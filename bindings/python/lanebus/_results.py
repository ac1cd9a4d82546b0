"""What calls return and raise."""
import enum
import errno
from collections.abc import Sequence
from typing import Any


class Outcome(enum.Enum):
    """What became of a send that did not fail."""

    STORED = 0
    UNHEARD = 1
    DISCARDED = 2


class Error(OSError):
    """A failure, with the library's errno and text."""

    stored: int = 0  # by a batch, before it failed
    failures: Sequence[dict[str, Any]] = ()  # of consumers, in wait_acknowledged()


class Timeout(Error, TimeoutError):
    """No message, room or answer came in time."""


class Full(Error):
    """The channel has no room, and the call does not wait for any."""


class NotFound(Error, FileNotFoundError):
    """There is no such channel or subscription."""


class NoDaemon(Error, ConnectionRefusedError):
    """No daemon runs on the bus."""


class Closed(Error):
    """The bus, the producer or the consumer is closed."""


_CLASSES: dict[int, type[Error]] = {
    errno.EAGAIN: Timeout,
    errno.ETIMEDOUT: Timeout,
    errno.ENOBUFS: Full,
    errno.ENOENT: NotFound,
    errno.ECONNREFUSED: NoDaemon,
    errno.EBADF: Closed,
}


def make_error(code: int, text: str) -> Error:
    return _CLASSES.get(code, Error)(code, text)
