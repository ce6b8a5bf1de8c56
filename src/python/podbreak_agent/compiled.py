"""What outlives a session, so that the next one in this process starts at once."""

from __future__ import annotations

from types import CodeType

compiled_debugpy: dict[str, CodeType] = {}
