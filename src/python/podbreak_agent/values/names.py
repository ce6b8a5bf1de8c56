"""Which names hold secrets. The rules are in `names.json`, which the host reads too."""

from __future__ import annotations

import json
import os
import re
from functools import lru_cache

MAX_NAME_CHARS = 100
MAX_REMEMBERED = 2048

_PATH = os.path.join(os.path.dirname(__file__), "names.json")
_RULES = json.loads(__spec__.loader.get_data(_PATH))  # type: ignore[union-attr, name-defined, unused-ignore]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET = re.compile("|".join(_RULES["secret"]))
_HARMLESS = re.compile("|".join(_RULES["harmless"]))
_DOUBTFUL = [(re.compile(rule["name"]), re.compile(rule["text"])) for rule in _RULES["doubtful"]]
_MESSAGE, _SENTENCE = (re.compile(_RULES["message"][part]) for part in ("name", "text"))
_LABEL, _VALUE, _CLASS = (re.compile(_RULES["record"][part]) for part in ("label", "value", "class"))
_COMMANDS = {program: rule for rule in _RULES["commands"] for program in rule["programs"]}
_DISTINCTIVE = re.compile(_RULES["distinctive"], re.DOTALL)


class NameMeaning:
    """What a name says about the value under it."""

    __slots__ = ("is_harmless", "is_label", "is_secret", "is_secret_class", "is_value", "secret_if", "secret_unless")

    def __init__(self, name: str) -> None:
        words = f"_{'_'.join(_WORD.findall(name)).lower()}_"
        self.is_harmless = _HARMLESS.search(words) is not None
        self.is_secret = not self.is_harmless and _SECRET.search(words) is not None
        self.secret_unless = _SENTENCE if self.is_secret and _MESSAGE.search(words) else None
        self.secret_if = next((text for doubtful, text in _DOUBTFUL if doubtful.search(words)), None)
        self.is_label = _LABEL.search(words) is not None
        self.is_value = _VALUE.search(words) is not None
        self.is_secret_class = _CLASS.search(words) is not None


NO_MEANING = NameMeaning("")
# Names that are known never to hold a secret. Most names are such, and a look-up here is much quicker than a call.
ordinary: set[str] = set()


@lru_cache(maxsize=MAX_REMEMBERED)
def _remembered(name: str) -> NameMeaning:
    meaning = NameMeaning(name)
    if len(ordinary) >= MAX_REMEMBERED:
        ordinary.clear()
        _remembered.cache_clear()
    if type(name) is str and not (meaning.is_secret or meaning.secret_if or meaning.is_value):
        ordinary.add(name)
    return meaning


def meaning_of(name: str) -> NameMeaning:
    return _remembered(name) if len(name) <= MAX_NAME_CHARS else NO_MEANING


def is_secret_name(name: str) -> bool:
    return meaning_of(name).is_secret


def is_distinctive(secret: str) -> bool:
    """A value such as "postgres" or "changeme" is also a word, and hiding it everywhere would hide much else."""
    return _DISTINCTIVE.match(secret[:40]) is not None


def gives_password(program: str, previous: str, word: str) -> bool:
    """Whether a word of the program's command line is its password, as in `mysql -pWORD` or `redis-cli -a WORD`."""
    rule = _COMMANDS.get(program.rpartition("/")[2])
    return rule is not None and (previous in rule["before"] or (len(word) > 2 and word[:2] in rule["joined"]))
