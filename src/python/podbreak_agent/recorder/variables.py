"""Notices which of a call's variables have changed, and renders those at once, so that no object has to be kept."""

from __future__ import annotations

from .. import frame_locals
from ..values import contents
from ..values.mask import MAX_KNOWN_CHARS, Mask, secrets_in, texts_in
from ..values.names import ordinary
from ..values.parts import holds_secret
from ..values.render import SMALL_INT, Renderer, type_name
from .fingerprints import CONTAINERS, fingerprint, is_whole, leaf_classes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from types import FrameType
    from typing import Any

    from .calls import Call
    from .fingerprints import Layer

    # A value's fingerprint, its id and its text. A leaf has no fingerprint, and is kept in place of its id.
    Remembered = tuple[list[Layer], object, str]
    Change = tuple[str, str | None, str, bool]  # a name, a text unless it was deleted, a type, and whether it is global

VALUE_CHARS = 400
DATA_LEVELS = 4
OBJECTS = 8
CHANGE_BYTES = 60  # what a change takes in JSON, besides its text
MAX_SECRETS = 500


class Variables:
    def __init__(self, mask: Mask | None) -> None:
        self._mask = mask
        self.bytes = 0
        self._secrets: dict[str, None] = {}
        self._plain_below = min(VALUE_CHARS, mask.shortest) if mask else VALUE_CHARS
        self._leaves = leaf_classes()
        # By id, the values that were rendered at this step, and before it with only reading lines since. A value that
        # is passed on or returned at once, and has the same fingerprint, is not rendered again.
        self._latest: dict[int, Remembered] = {}
        self._previous: dict[int, Remembered] = {}
        self.has_only_read = False  # since the last step; set it before looking at any value

    def end_step(self) -> None:
        self._previous, self._latest = {**self._previous, **self._latest} if self.has_only_read else self._latest, {}

    def forget_last_step(self) -> None:
        """Call when lines have run since, and had no step."""
        self._previous = {}

    def changes(self, frame: FrameType, call: Call, names: Collection[str] | None) -> list[Change]:
        """Looks at the locals of those names, or at all."""
        if names is not None and not names:
            return []
        values, seen = frame_locals.variables(frame, names, call.function.layout), call.seen
        changes = self.among(values.items(), call, False)
        for name in list(seen) if names is None else names:
            if name not in values and name in seen and name[0] != ".":
                del seen[name]
                changes.append((name, None, "", False))
        return changes

    def among(self, pairs: Iterable[tuple[str, Any]], call: Call, are_global: bool) -> list[Change]:
        changes: list[Change] = []
        seen, leaves = call.seen, self._leaves
        for name, value in pairs:
            key = f".{name}" if are_global else name
            before = seen.get(key)
            if id(type(value)) not in leaves:
                now = self._look_at(name, value, before)
            elif before is None or before[0] or before[1] is not value:
                now = [], value, self._render(name, value)
            else:
                continue
            seen[key] = now
            if (before is None or before[2] != now[2]) and not contents.is_special(name):
                changes.append((name, now[2], type_name(value), are_global))
                self.bytes += len(now[2]) + CHANGE_BYTES
        return changes

    def _look_at(self, name: str, value: object, before: Remembered | None) -> Remembered:
        is_plain, key = name in ordinary or not holds_secret(name, value), id(value)
        recent = self._latest.get(key) if is_plain else None
        if is_plain and not recent and (last := self._previous.get(key)) and (self.has_only_read or is_whole(last[0])):
            recent = last
        earlier = recent or before
        if earlier and earlier[0] and earlier[1] == key:
            layers = fingerprint(value, self._leaves, earlier[0])
            for known in (recent, before):
                if known and known[0] == layers:
                    return known
            now = layers, key, self._render(name, value)
        else:
            text = self._render(name, value)  # first, since it gives an object a dictionary if that had none yet
            now = fingerprint(value, self._leaves), key, text
        if is_plain:
            self._latest[key] = now
        return now

    def result(self, name: str, value: object) -> str:
        """The text of what the function of that name returns."""
        text = self._render(name, value) if id(type(value)) in self._leaves else self._look_at(name, value, None)[2]
        self.bytes += len(text)
        return text

    def _render(self, name: str, value: Any) -> str:
        cls = type(value)
        is_short = (cls is int and abs(value) < SMALL_INT) or (cls is str and len(value) < self._plain_below)
        if value is None or cls is bool or (is_short and name in ordinary):
            return repr(value)
        renderer = Renderer(VALUE_CHARS, self._mask, "never", DATA_LEVELS, OBJECTS)
        is_secret = name not in ordinary and holds_secret(name, value)
        rendering = renderer.render(value, is_secret)
        for secret in [value] if is_secret else renderer.secrets:
            self._keep_secret(secret)
        if rendering.truncated and (base := contents.base_of(value, CONTAINERS)):
            return f"{rendering.text} ({base.__len__(value)} items)"
        return rendering.text

    def search(self, frame: FrameType) -> None:
        """Collects the secrets that the frame's variables hold further down than their texts show."""
        for secret in secrets_in(frame_locals.variables(frame).items()) if self._mask else ():
            self._keep_secret(secret)

    def secrets(self) -> list[str]:
        """For the host to hide in the whole recording, also in the steps before they were found."""
        return [text for secret in list(self._secrets) for text in (secret, *texts_in(secret))]

    def _keep_secret(self, secret: object) -> None:
        if self._mask and len(self._secrets) < MAX_SECRETS:
            texts = [secret[:MAX_KNOWN_CHARS]] if type(secret) is str else texts_in(secret)
            self._secrets.update(dict.fromkeys(texts))
