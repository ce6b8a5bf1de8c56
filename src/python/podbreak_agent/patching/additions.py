"""Runs an edit's new statements: imports, constants, functions, classes and methods."""

from __future__ import annotations

import _ast
import sys
from types import CellType, FunctionType

from .. import source
from ..guard.ownership import pass_on
from ..values import contents
from ..values.messages import describe_exception
from . import slots
from .checks import require_not_copied
from .refusal import Refusal
from .slots import ABSENT, Slot
from .syntax import FUNCTIONS, executed, first_line, last_name, names_bound, names_read, shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..library import Application
    from .checks import Checks
    from .edit import Edit

    Writes = dict[tuple[int, str], tuple[Slot, object]]

CO_FUTURE_ANNOTATIONS = 0x1000000
DEFAULTS = ("__defaults__", "__kwdefaults__")


class Additions:
    """Collects the values that the new statements bind in `writes`, for the commit.

    A name that is new to the module is also stored at once, and listed in `early`. Old code does not look for it, and
    the new statements of other modules may. `original` gives what a slot held before any patch, and `earlier` is what
    the live patch's statements gave.
    """

    def __init__(
        self,
        namespace: dict[str, Any],
        edit: Edit,
        checks: Checks,
        application: Application,
        original: Callable[[Slot], Any],
        earlier: dict[object, dict[str, object]],
    ) -> None:
        self._namespace, self._edit, self._checks, self._application = namespace, edit, checks, application
        self._original, self._earlier = original, earlier
        self.made: dict[object, dict[str, object]] = {}  # by the statement's shape
        self.writes: Writes = {}
        self.early: list[Slot] = []
        self._values: dict[str, object] = {}
        self._renewed = {name for name, _ in edit.changed}  # names whose value or code the patch changes
        self._done = 0

    def run(self) -> None:
        """After a Refusal it can be called again, and goes on where it stopped."""
        for path, node in self._edit.additions[self._done :]:
            if path:
                self._add_method(self._class_at(path, node), node)
            else:
                self._add(node)
            self._done += 1

    def set_defaults(self, function: FunctionType, path: str, node: Any) -> None:
        scope = contents.class_namespace(self._class_at(path, node)) if path else {}
        fresh = self._function(node, scope)
        for name in DEFAULTS:
            self._write(Slot(function, name), getattr(fresh, name))

    def _add(self, node: Any) -> None:
        if isinstance(node, FUNCTIONS):
            self._bind(node.name, self._top_function(node), node)
            return
        read = names_read(executed([node]))
        if isinstance(node, _ast.Assign):
            called = {last_name(each) for each in executed([node]) if isinstance(each, _ast.Call)}
            if stale := called.intersection(read, (name for name, _ in self._edit.changed)):
                raise Refusal(node.lineno, f"This statement would run the old {min(stale)}, which the patch changes.")
        if isinstance(node, _ast.ClassDef):
            self._require_plain_bases(node)
        # An unchanged statement keeps its earlier result, which other modules may hold. A class that has moved counts
        # as changed, since its methods have line numbers.
        identity = self._source_of(node) if isinstance(node, _ast.ClassDef) else shape(node)
        made = self._earlier.get(identity) if read.isdisjoint(self._renewed) else None
        made = self.made[identity] = made or self._execute(node, {})
        for name in filter(made.__contains__, names_bound(node)):
            self._bind(name, made[name], node)

    def _bind(self, name: str, value: object, node: Any) -> None:
        slot = Slot(self._namespace, name)
        old, current = self._original(slot), slot.get()
        self._values[name] = value
        if value is old or (type(value) is type(old) and type(old) in (str, int, float) and value == old):
            return
        if old is not ABSENT:
            self._checks.new_value(name, old, node)
        elif (current is ABSENT or slots.is_lingering(slot)) and not slot.hides_another():
            self._checks.new_name(name, node)
            slots.adopt(slot)
            self.early.append(slot)
            self._namespace[name] = value
        elif current is not value and not isinstance(node, (_ast.Import, _ast.ImportFrom)):
            require_not_copied(name, current, node, self._namespace, self._application)
        self._renewed.update([name] if current is not value else ())
        self._write(slot, value)

    def _top_function(self, node: Any) -> object:
        """A function that the live patch added stays the same object, since another module may have imported it."""
        slot, fresh = Slot(self._namespace, node.name), self._function(node, {})
        current = slot.get()
        is_ours = self._original(slot) is ABSENT and not slots.is_lingering(slot) and type(current) is FunctionType
        if node.decorator_list or not is_ours or current.__globals__ is not self._namespace or current.__closure__:
            return self._decorated(fresh, node, {})
        for name in ("__code__", *DEFAULTS):
            self._write(Slot(current, name), getattr(fresh, name))
        self._renewed.update([node.name] if current.__code__ != fresh.__code__ else ())
        return current

    def _add_method(self, holder: type, node: Any) -> None:
        slot, scope = Slot(holder, node.name), contents.class_namespace(holder)
        self._checks.new_method(holder, node)
        if node.name.startswith("__") and not node.name.endswith("__"):
            slot = Slot(holder, f"_{contents.class_name(holder).lstrip('_')}{node.name}")
        self._write(slot, self._decorated(self._function(node, scope, holder), node, scope))

    def _function(self, node: Any, scope: Any, holder: type | None = None) -> FunctionType:
        """Makes the function, undecorated. Its code comes from compiling the whole file, so `super()` works in it."""
        new = self._edit.new
        made: Any = self._execute(type(node)(**{**vars(node), "decorator_list": []}), scope)[node.name]
        key = new.keys[node.name, first_line(node)]
        code = new.codes[key]
        cells = tuple(CellType(holder) for _ in code.co_freevars) if "." in key[0] else made.__closure__
        function = FunctionType(code, self._namespace, node.name, made.__defaults__, cells or None)
        function.__kwdefaults__, function.__qualname__ = made.__kwdefaults__, key[0]
        if sys.version_info >= (3, 14):
            function.__annotate__ = made.__annotate__
        else:
            function.__annotations__ = made.__annotations__
        return function

    def _decorated(self, function: object, node: Any, scope: Any) -> object:
        for decorator in reversed(node.decorator_list):
            function = self._attempt(node, self._evaluate(decorator, scope), function)
        return function

    def _require_plain_bases(self, node: Any) -> None:
        bases = [self._evaluate(each, {}) for each in node.bases]
        ancestors = [each for base in bases if issubclass(type(base), type) for each in contents.ancestry(base)[:-1]]
        hooked = (each for each in ancestors if type(each) is not type or "__init_subclass__" in vars(each))
        if node.keywords or any(contents.class_module(each) not in ("typing", "enum", "abc") for each in hooked):
            raise Refusal(node.lineno, f"{node.name} is new, and making it may register it, as for a model.")

    def _class_at(self, path: str, node: Any) -> type:
        first, *rest = path[:-1].split(".")
        found = self._namespace.get(first)
        for name in rest:
            found = contents.class_namespace(found).get(name) if isinstance(found, type) else None
        if not issubclass(type(found), type) or contents.class_module(found) != self._namespace["__name__"]:  # type: ignore[arg-type]
            raise Refusal(node.lineno, f"{path[:-1]} no longer names the class that this file made.")
        return found  # type: ignore[return-value]

    def _source_of(self, node: Any) -> object:
        return node.lineno, tuple(self._edit.new.text.splitlines()[first_line(node) - 1 : node.end_lineno])

    def _evaluate(self, expression: Any, scope: Any) -> Any:
        code = source.compile_quietly(_ast.Expression(expression), self._edit.new.file, "eval")
        return self._attempt(expression, eval, code, {**self._namespace, **self._values, **scope})

    def _execute(self, node: Any, scope: Any) -> dict[str, object]:
        """Runs a statement, and returns what it binds. A definition must get the module's own globals, not a copy."""
        new = self._edit.new
        flags = new.module.co_flags & CO_FUTURE_ANNOTATIONS
        code = source.compile_quietly(_ast.Module([node], []), new.file, "exec", flags)
        made: dict[str, object] = {**self._values, **scope, "__annotations__": {}}
        is_value = isinstance(node, (_ast.Assign, _ast.AnnAssign))
        self._attempt(node, exec, code, {**self._namespace, **made} if is_value else self._namespace, made)
        return {name: made[name] for name in names_bound(node) if name in made}

    def _attempt(self, node: Any, function: Callable[..., object], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            raise Refusal(node.lineno, f"This statement raised {describe_exception(error)}") from None

    def _write(self, slot: Slot, value: object) -> None:
        self.writes[slot.key] = slot, value
