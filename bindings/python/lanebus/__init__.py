"""A shared-memory message bus for processes on one Linux host. Times are in seconds."""
from ._bus import Bus, connect
from ._consumer import Consumer
from ._core import VERSION, Message
from ._producer import Producer
from ._results import Closed, Error, Full, NoDaemon, NotFound, Outcome, Timeout

__version__ = VERSION
__all__ = ["Bus", "Closed", "Consumer", "Error", "Full", "Message", "NoDaemon", "NotFound",
           "Outcome", "Producer", "Timeout", "connect"]
