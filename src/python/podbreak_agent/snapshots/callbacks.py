from __future__ import annotations

from types import FrameType, TracebackType
from typing import Callable, Optional

OnLine = Callable[[FrameType, Callable[[FrameType], bool]], None]  # the frame, and the test of whether to capture it
OnRaise = Callable[[FrameType, BaseException, Optional[TracebackType]], None]
