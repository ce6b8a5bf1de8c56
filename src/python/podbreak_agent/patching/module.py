"""What a patch does to one loaded module, and how that is taken back."""

from __future__ import annotations

from types import FunctionType

from .. import lines, native, specialization
from . import slots
from .additions import Additions
from .checks import Checks
from .edit import Edit
from .functions import Functions
from .slots import ABSENT, Slot
from .syntax import DEFINITIONS, names_bound
from .version import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from ..library import Application
    from ..protocol import RawRefusal
    from .additions import Writes
    from .functions import Swaps
    from .slots import Weak
    from .usage import Usage


class Change:
    """The writes that apply one version to a module. With no `edit`, it puts the loaded code back."""

    def __init__(self, module: Module, swaps: Swaps, edit: Edit | None = None) -> None:
        self.module, self.swaps, self.edit = module, swaps, edit
        self.additions: Additions | None = None
        self.patched: list[str] = []  # the functions and classes that are changed or new
        self.names: list[str] = []  # the imports and constants that are changed or new
        self.notes: list[str] = []
        self.refusal: RawRefusal | None = None  # from the latest attempt to complete it
        self.lingering: list[Slot] = []  # the added names that it drops
        self.holders: list[object] = []  # all that it writes to


class Module:
    """`texts` are those that the module may have been loaded from. Raises a Refusal if none matches its code."""

    def __init__(self, namespace: dict[str, Any], file: str, texts: Iterable[str | bytes]) -> None:
        self.namespace, self.file = namespace, file
        self._functions = Functions(namespace, texts)
        self.text: str | bytes | None = None  # of the live patch
        self.affected: set[str] = set()  # what the live patch has changed
        self._originals: Writes = {}
        self._made: dict[object, dict[str, object]] = {}

    def plan(self, text: str, application: Application, usage: Usage, texts: dict[str, str]) -> Change:
        """Changes nothing, and runs none of the new code. `complete` does that."""
        name = self.namespace.get("__name__", "")
        edit = Edit(self._functions.base, Version(text, self.namespace["__file__"]), name == "__main__")
        checks = Checks(edit, name, usage, texts)
        for key in edit.changed:
            checks.changed_function(key)
        change = Change(self, self._functions.swaps_for(edit), edit)
        change.additions = Additions(self.namespace, edit, checks, application, self._original, self._made)
        is_live = {key: key in edit.new.inner or self._functions.with_key(key) for key in edit.changed}
        added = [(path + each, node) for path, node in edit.additions for each in names_bound(node)]
        change.patched = [key[0] for key in edit.changed if is_live[key]]
        change.patched += (each for each, node in added if isinstance(node, DEFINITIONS))
        change.names = [each for each, node in added if not isinstance(node, DEFINITIONS)]
        change.notes = [*checks.notes, *self._notes_on_running_loops(edit)]
        return change

    def complete(self, change: Change) -> None:
        """Runs the new statements. After a Refusal it can be called again."""
        assert change.additions and change.edit
        change.additions.run()
        for key in change.edit.with_new_signature:
            path = "".join(key[0].rpartition(".")[:2])
            for function in self._functions.with_key(key):
                change.additions.set_defaults(function, path, change.edit.new.nodes[key])

    def plan_revert(self, searches: bool) -> Change:
        return Change(self, self._functions.swaps_back(searches))

    def discard(self, change: Change) -> None:
        if change.additions:
            slots.retire([slot for slot in change.additions.early if slot.key not in self._originals], [])

    def steps(self, change: Change) -> list[Iterator[object]]:
        """The change's writes, as steps for `native.uninterrupted`. Call `settle` after running them."""
        writes = change.additions.writes if change.additions else {}
        early = {slot.key for slot in change.additions.early} if change.additions else set()
        for slot, _ in writes.values():
            self._originals.setdefault(slot.key, (slot, ABSENT if slot.key in early else self._original(slot)))
            slots.adopt(slot)
        dropped = [entry for key, entry in self._originals.items() if key not in writes]
        change.lingering = [slot for slot, value in dropped if value is ABSENT and not slot.hides_another()]
        added = {id(slot.get()) for slot in change.lingering}
        restored = [
            (slot, value)
            for slot, value in dropped
            if slot not in change.lingering and id(slot.holder) not in added and slot.get() is not value
        ]
        self._functions.remember_originals(change.swaps)
        swaps = [(Slot(function, "__code__"), code) for function, code in change.swaps]
        every = (*restored, *writes.values(), *swaps)
        change.holders = [slot.holder for slot, _ in every]
        return [slot.write(value) for slot, value in every]

    def settle(self, change: Change) -> None:
        writes = change.additions.writes if change.additions else {}
        self._originals = {key: self._originals[key] for key in writes}
        self._made = change.additions.made if change.additions else {}
        self.text = change.edit.new.text if change.edit else None
        self.affected = {*change.patched, *change.names}
        specialization.restore(each for each in change.holders if type(each) is FunctionType)
        slots.retire(change.lingering, self.users(change.edit))

    def users(self, live: Edit | None) -> list[Weak]:
        """Weak references to the code of earlier patches, which stays alive while a call of it is under way."""
        return self._functions.patched_codes(besides=live.new if live else None)

    def _original(self, slot: Slot) -> Any:
        if slot.key in self._originals:
            return self._originals[slot.key][1]
        return ABSENT if slots.is_lingering(slot) else slot.get()

    def _notes_on_running_loops(self, edit: Edit) -> list[str]:
        """Warns of changed functions that are running and have a loop, since a call keeps its old code."""
        running = {
            (code.co_filename, code.co_name) for stack in native.service_stacks().values() for code, _ in stack[-6:]
        }
        codes = ((key[0], edit.old.codes[key]) for key in edit.changed if key in edit.old.codes)
        return [
            f"A call of {name} may be in its loop, and keeps the old code until it returns."
            for name, code in codes
            if (code.co_filename, code.co_name) in running and lines.lines_in_loops(code)
        ]
