"""Which code objects hold a probed line."""

from __future__ import annotations

import os
from types import CodeType

from ..lines import lines_of
from ..trigger import LineTrigger


class WatchedLines:
    def __init__(self, triggers: list[LineTrigger]) -> None:
        self._triggers = triggers
        self._by_file: dict[str, dict[int, LineTrigger]] = {}

    def in_file_of(self, code: CodeType) -> dict[int, LineTrigger]:
        name = code.co_filename
        if name not in self._by_file:
            real = os.path.realpath(name)
            self._by_file[name] = {trigger.line: trigger for trigger in self._triggers if trigger.file == real}
        return self._by_file[name]

    def has(self, code: CodeType) -> bool:
        watched = self.in_file_of(code)
        return bool(watched) and not lines_of(code).isdisjoint(watched)
