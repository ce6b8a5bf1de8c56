"""The text of values that are shown without their parts."""

from __future__ import annotations

import sys
from _contextvars import copy_context
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from ..guard.ownership import pass_on
from . import contents
from .by_class import by_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_INT_BITS = 4096
MAX_LEAF_BYTES = 4096

# Standard modules whose objects have a short repr.
MODULES = {"datetime", "_pydatetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid", "zoneinfo"}
SIMPLE: tuple[Any, ...] = (type(None), bool, float, complex, type(...), type(NotImplemented))
NOT_DATA = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType)


def leaf_text(value: Any) -> str | None:
    cls = type(value)
    if not _may_be_leaf(cls):
        return None
    if cls is int:
        return _int_text(value)
    if value is None or cls is bool or cls is float:
        return repr(value)
    if _is_standard(cls):
        return _standard_text(value)
    if _is_enum(cls):
        name = dict(contents.attributes(value)).get("_name_")
        return f"{contents.class_name(cls)}.{name}" if type(name) is str else None
    if issubclass(cls, SIMPLE):
        return str(contents.base_of(value, SIMPLE).__repr__(value))
    if issubclass(cls, int):
        return _int_text(value)
    if cls is range:
        step = "" if value.step == 1 else f", {_int_text(value.step)}"
        return f"range({_int_text(value.start)}, {_int_text(value.stop)}{step})"
    if issubclass(cls, type):
        return f"<class {contents.class_name(value)}>"
    if cls is FunctionType:
        return f"<function {value.__qualname__}>"
    if cls is BuiltinFunctionType:
        return f"<function {value.__name__}>"
    if cls is MethodType:
        return f"<method of {contents.class_name(type(value.__self__))}>"
    if issubclass(cls, ModuleType):
        name = contents.module_namespace(value).get("__name__")
        return f"<module {name if type(name) is str else '?'}>"
    return None


def is_standard_leaf(value: Any) -> bool:
    """Whether it is a date, a path or the like, whose `repr` runs only the standard library's code."""
    if not _is_standard(type(value)):
        return False
    zone = getattr(value, "tzinfo", None)
    return zone is None or _is_standard(type(zone))


@by_class
def _may_be_leaf(cls: type) -> bool:
    return issubclass(cls, (*SIMPLE, int, range, *NOT_DATA)) or _is_standard(cls) or _is_enum(cls)


def _is_enum(cls: type) -> bool:
    """Avoids importing `enum`: a service that has not imported it has no such class."""
    module = sys.modules.get("enum")
    base = vars(module).get("Enum") if type(module) is ModuleType else None
    return base is not None and issubclass(type(base), type) and type.__subclasscheck__(base, cls)


def _int_text(value: int) -> str:
    bits = int.bit_length(value)
    return int.__repr__(value) if bits <= MAX_INT_BITS else f"<int of {bits} bits>"


@by_class
def _is_standard(cls: type) -> bool:
    """Whether the class is from one of `MODULES`. Any class can set `__module__`, so the module must hold it too."""
    name = contents.class_module(cls)
    module = sys.modules.get(name) if name.partition(".")[0] in MODULES else None
    return type(module) is ModuleType and vars(module).get(contents.class_name(cls)) is cls


@by_class
def _is_date_or_time(cls: type) -> bool:
    return _is_standard(cls) and contents.class_module(cls) == "datetime"


def _standard_text(value: Any) -> str | None:
    try:
        zone = getattr(value, "tzinfo", None)
        if _is_date_or_time(type(value)) and (zone is None or _is_date_or_time(type(zone))):
            return repr(value)  # nearly every row has one, and it needs none of the care below
        numbers = [item for _, item in contents.storage(value) if type(item) is int]
        if max(map(sys.getsizeof, (value, *numbers))) > MAX_LEAF_BYTES:
            return None
        if zone is None or _is_standard(type(zone)):
            return copy_context().run(repr, value)  # a Decimal's would add a variable to the service's context
        return f"{repr(value.replace(tzinfo=None))[:-1]}, tzinfo=<{contents.class_name(type(zone))}>)"
    except Exception:
        pass_on()
        return None  # its stored attributes are shown instead
