"""Hides known secrets wherever they appear, before text is truncated. The host also masks secrets by their format."""

from __future__ import annotations

import os
import re
import sys
from functools import lru_cache
from itertools import chain, islice
from types import ModuleType

from . import contents
from .names import is_distinctive
from .parts import holds_secret, is_scalar, meaning_of_label
from .search import Search, first_parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from .parts import Part

REDACTED = "[redacted]"
MAX_KNOWN = 64
MAX_KNOWN_CHARS = 4096
MAX_NAMES = 500
MAX_SCOPES = 8
MAX_CONTEXT_VARIABLES = 16
SCOPE_BUDGET = 300
CONTEXT_BUDGET = 150

_AFTER_A_NAME = re.compile(r'[ =]"?([^\s;"]{8,})')  # a cookie in its header, or a token after its scheme
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_BLANK = "\uf8ff"
_BLANKS = re.compile(_BLANK + "+")


class Mask:
    """Knows the secrets of the environment and of one scope. It holds texts and ids, so it keeps no object alive."""

    __slots__ = ("_containers", "_known", "reach", "shortest")

    def __init__(
        self,
        scope: Iterable[tuple[str, object]] = (),
        budget: int = SCOPE_BUDGET,
        callers: Iterable[tuple[str, object]] = (),
    ) -> None:
        """The variables of `callers` are searched on a budget of their own, so they take nothing from the scope's."""
        search = Search()
        roots, outer = _roots(islice(scope, MAX_NAMES)), _roots(islice(callers, MAX_NAMES))
        if roots or outer:
            search.through(roots, budget)
            search.through(_context(), CONTEXT_BUDGET)
            search.through(outer, SCOPE_BUDGET)
        self._containers = {id(secret) for secret in search.secrets if issubclass(type(secret), (dict, list))}
        known = {**_known_in_environment(len(os.environ)), **_known_from(search)}
        self._known = sorted(known.items(), key=lambda each: len(each[0]), reverse=True)
        self.reach, self.shortest = (len(self._known[0][0]), len(self._known[-1][0])) if known else (0, MAX_KNOWN_CHARS)

    @staticmethod
    def of_scopes(scopes: Iterable[Mapping[str, object]]) -> Mask:
        return Mask(chain.from_iterable(list(scope.items()) for scope in islice(scopes, MAX_SCOPES)))

    def knows(self, value: object) -> bool:
        """Whether this very dictionary or list is stored under a secret's name, as `request.COOKIES` is."""
        return id(value) in self._containers

    def cover(self, text: str, length: int) -> str:
        """The first `length` characters, masked. Pass `reach` more than that, so that a secret at the cut is found."""
        blanked = text
        for secret, blanks in self._known:
            if secret in blanked:
                blanked = blanked.replace(secret, blanks)
        return text[:length] if blanked is text else _BLANKS.sub(REDACTED, blanked[:length])


def secrets_in(named: Iterable[tuple[str, object]]) -> Iterable[str]:
    """The texts that a `Mask` of these variables would hide, except for the environment's secrets."""
    search = Search()
    search.through(_roots(islice(named, MAX_NAMES)), SCOPE_BUDGET)
    search.through(_context(), CONTEXT_BUDGET)
    return _known_from(search)


def _roots(named: Iterable[tuple[str, object]]) -> list[Part]:
    return [
        (name, "=", value, holds_secret(name, value))
        for name, value in named
        if type(name) is str and not contents.is_special(name)
    ]


def _context() -> list[Part]:
    """The values of this thread's context variables. Flask keeps the request there, and not in a local."""
    module = sys.modules.get("_contextvars")
    values = module.copy_context().values() if type(module) is ModuleType else ()
    theirs = (value for value in values if not contents.class_module(type(value)).startswith("podbreak_agent."))
    return [("", "", value, False) for value in islice(theirs, MAX_CONTEXT_VARIABLES)]


def _known_from(search: Search) -> dict[str, str]:
    """Each text to look for, with the blanks that replace it."""
    passwords = search.url_passwords[:MAX_KNOWN]
    texts = chain(filter(is_distinctive, passwords), *map(texts_in, search.secrets[: 2 * MAX_KNOWN]))
    known = {text: _BLANK * len(text) for text in islice(texts, 2 * MAX_KNOWN)}
    # Between the colon and the at sign of a URL, even an ordinary word is masked.
    known.update((f":{password}@", f":{_BLANK * len(password)}@") for password in passwords)
    return known


def texts_in(secret: object) -> Iterator[str]:
    text = contents.text_of(secret, MAX_KNOWN_CHARS)
    if text is not None:
        if is_distinctive(text):
            yield text
            yield from filter(_looks_random, _AFTER_A_NAME.findall(text)[:16])
    elif not is_scalar(secret):
        # Credentials also hold a user's name or a region, which must stay readable elsewhere.
        for label, separator, item, is_secret in first_parts(secret, 16):
            # A dictionary that allows a key twice keeps its values in lists.
            text = contents.text_of(next(iter(item), None) if type(item) is list else item, MAX_KNOWN_CHARS)
            if not text or (separator and meaning_of_label(label).is_harmless):
                continue
            is_the_secret = is_secret or type(secret) is list  # a form's field is a list of its values
            if is_distinctive(text) if is_the_secret else _looks_random(text):
                yield text


def _looks_random(text: str) -> bool:
    return any(not run.isalpha() and not run.isdigit() for run in _RUN.findall(text[:100]))


@lru_cache(maxsize=1)
def _known_in_environment(_size: int) -> dict[str, str]:
    """The environment's secrets. They are read again only when the number of variables changes."""
    search = Search()
    search.through(_roots(list(os.environ.items())[:MAX_NAMES]), 0)
    return _known_from(search)
