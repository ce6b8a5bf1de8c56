"""Whether Python's own `str` and `repr` can be trusted with a value: they would run no application code."""

from __future__ import annotations

import dis
from types import FunctionType

from . import contents
from .leaves import is_standard_leaf
from .search import Search
from .view import is_library_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_PARTS = 500
MAX_TEXT = 100_000
SCALARS: tuple[Any, ...] = (type(None), int, float, complex)
# What the C exceptions' messages are made of, besides their arguments.
C_FIELDS = ("filename", "filename2", "strerror", "msg", "object", "reason", "message")
# A `__str__` that names only these and stored attributes does nothing but put text together.
FORMATTING = {"args", "format", "join", "len", "repr", "str", "super", "type", "__class__", "__name__", "__str__"}
WRITES = ("STORE_ATTR", "STORE_GLOBAL", "STORE_SUBSCR", "STORE_DEREF", "STORE_SLICE", "DELETE", "IMPORT")
LOOPS = ("JUMP_BACKWARD", "JUMP_ABSOLUTE", "MAKE_FUNCTION")


def is_plain(value: object) -> bool:
    """True for a small tree of built-in data, standard leaves and exceptions that hold only such."""
    pending, seen = [value], set()
    for each in pending:
        if id(each) not in seen:
            seen.add(id(each))
            held = _held(each)
            if held is None or len(pending) + len(held) > MAX_PARTS:
                return False
            pending += held
    return True


def holds_secrets(value: object) -> bool:
    search = Search()
    search.through([("", "", value, False)], MAX_PARTS)
    return any(each is not None for each in search.secrets)


def _held(value: Any) -> list[object] | None:
    """The values that its text is made of, or None if making that text is not safe."""
    cls = type(value)
    if issubclass(cls, BaseException):
        return _held_by_exception(value)
    if not is_library_class(cls):
        return None
    if issubclass(cls, contents.TEXTS):
        return [] if contents.base_of(value, contents.TEXTS).__len__(value) <= MAX_TEXT else None
    if issubclass(cls, SCALARS) or cls is type or is_standard_leaf(value):
        return []
    base = contents.base_of(value, (dict, *contents.SEQUENCES))
    if base is None or base.__len__(value) > MAX_PARTS or _has_own_text(value):
        return None
    return [*dict.keys(value), *dict.values(value)] if base is dict else list(base.__iter__(value))


def _has_own_text(container: object) -> bool:
    """A library's container may do anything to make its text. Django's lists of errors render a template."""
    for name in ("__str__", "__repr__"):
        owner = contents.defining_class(container, name)
        method = contents.class_namespace(owner)[name]
        only_delegates = type(method) is FunctionType and set(method.__code__.co_names) <= {"dict", "list", "__repr__"}
        if contents.class_module(owner) not in ("builtins", "collections") and not only_delegates:
            return True
    return False


def _held_by_exception(error: BaseException) -> list[object] | None:
    held: list[object] = list(contents.exception_field(error, "args"))
    attributes = dict(contents.attributes(error))
    classes = contents.ancestry(type(error))
    own = [contents.class_namespace(cls) for cls in classes if not is_library_class(cls)]
    if any(name in each for each in own for name in ("__getattribute__", "__getattr__", "__repr__", "__iter__")):
        return None
    for cls in classes:
        namespace = contents.class_namespace(cls)
        method = namespace.get("__str__")
        if contents.class_module(cls) == "builtins":
            held += [namespace[name].__get__(error) for name in C_FIELDS if name in namespace]
        elif method is None:
            continue
        elif not is_library_class(cls):
            if not _only_formats(method, attributes):
                return None
            held += [attributes[name] for name in method.__code__.co_names if name in attributes]
        elif type(method) is FunctionType and not _replaces_library_code(own, classes):
            held += attributes.values()
        else:
            return None  # C code that may hold anything, or code that may call the application's
    return held


def _only_formats(method: Any, attributes: dict[str, object]) -> bool:
    if type(method) is not FunctionType or set(method.__code__.co_freevars) - {"__class__"}:
        return False
    names, operations = method.__code__.co_names, (dis.opname[each] for each in method.__code__.co_code[::2])
    return all(
        (name in FORMATTING or name in attributes) and (name not in method.__globals__ or name == "__name__")
        for name in names
    ) and not any(each.startswith((*WRITES, *LOOPS)) for each in operations)


def _replaces_library_code(own: list[Any], classes: tuple[type, ...]) -> bool:
    """Whether a library's `__str__` could reach a method or a property of the application's subclass."""
    inherited = {name for cls in classes if is_library_class(cls) for name in contents.class_namespace(cls)}
    return any(
        type(item) is property or (type(item) is FunctionType and name in inherited and name != "__init__")
        for namespace in own
        for name, item in namespace.items()
    )
