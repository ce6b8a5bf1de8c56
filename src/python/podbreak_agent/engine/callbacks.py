from __future__ import annotations

from types import FrameType, TracebackType
from typing import Callable, Optional

OnException = Callable[[FrameType, BaseException, Optional[TracebackType]], None]
# The first is called when an exception reaches a frame, and the second when it makes the frame end.
ExceptionWatch = tuple[OnException, OnException]
