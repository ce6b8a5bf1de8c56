"""Whether an object's own `__repr__` gives away a secret that the object holds."""

from __future__ import annotations

from types import FunctionType

from . import contents, libraries
from .leaves import leaf_text
from .names import is_secret_name
from .search import Search, first_parts
from .view import is_library_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_FIELDS = 500
BUDGET = 500
MAX_TEXTS = 200
MAX_SECRET_CHARS = 200
REVEALING_CHARS = 4  # as in "ends with 4242"


def has_own_repr(value: object) -> bool:
    """False also for one that adds little to the default `<... object at 0x...>`, if the value has a short form."""
    owner = contents.defining_class(value, "__repr__")
    if contents.class_module(owner) in ("builtins", "collections", "os"):
        return False
    method = contents.class_namespace(owner)["__repr__"]
    falls_back = type(method) is FunctionType and {"object", "__repr__"} <= set(method.__code__.co_names)
    return not (falls_back and is_library_class(owner) and libraries.resolve(value)[1] is not None)


def reads_secret(value: object) -> bool:
    """Whether the method names a secret. It could then show it in a form that `shows_secret` would not recognise."""
    method = contents.class_namespace(contents.defining_class(value, "__repr__"))["__repr__"]
    return type(method) is FunctionType and any(map(is_secret_name, method.__code__.co_names[:MAX_FIELDS]))


def shows_secret(text: str, value: object) -> bool:
    """Whether the text has any few characters in a row of a secret that is stored in the value."""
    search, parts = Search(), first_parts(value, MAX_FIELDS)
    search.through(parts, BUDGET)
    if not search.secrets:
        return False
    text = text.lower()
    # A password such as "alice123" is not given away by the name "alice".
    plain = [contents.text_of(item, MAX_SECRET_CHARS) or "" for _, _, item, is_secret in parts if not is_secret]
    shown = set(_pieces(text)).difference(_pieces(" ".join([contents.class_name(type(value)), *plain]).lower()))
    for secret in _texts(search.secrets):
        for form in (secret, ascii(secret)[1:-1]):
            if form in text or not shown.isdisjoint(_pieces(form)):
                return True
    return False


def _pieces(text: str) -> Iterator[str]:
    return (text[start : start + REVEALING_CHARS] for start in range(len(text) - REVEALING_CHARS + 1))


def _texts(secrets: list[object]) -> Iterator[str]:
    """In lower case, all that would be masked inside these values."""
    pending = secrets[:MAX_TEXTS]
    outermost = len(pending)
    for index, secret in enumerate(pending):
        text = contents.text_of(secret, MAX_SECRET_CHARS)
        if text is None and type(secret) is int:
            text = leaf_text(secret) if abs(secret) >= 1000 else ""
        elif text is None and contents.class_module(type(secret)) == "uuid":
            text = (leaf_text(secret) or "").removeprefix("UUID")
        # Among a request's cookies, one such as "1" would be found in any text.
        if text and (index < outermost or len(text) >= REVEALING_CHARS):
            yield text.lower()
        elif text is None and len(pending) < MAX_TEXTS and leaf_text(secret) is None:
            pending += [item for _, _, item, _ in first_parts(secret)]
