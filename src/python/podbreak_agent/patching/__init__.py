"""The probe that replaces the code of loaded functions with that of edited files, all at once, and reverts it.

`prepare` works out and checks every write. `commit` makes them in one step, so no thread runs between two.

Each text is compared with the loaded one, never with the patch before it, so nothing piles up. The worker parses it,
since only its own Python knows its grammar.
"""

from __future__ import annotations

import time

from .. import native, shipped
from ..errors import AgentError
from ..guard import interruption
from ..library import Application
from ..paths import real_path
from ..printed import Printed
from ..values import contents
from . import caches, imports, loaded
from .module import Module
from .refusal import Refusal
from .signs import Signs
from .usage import Usage
from .version import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, ModuleType

    from ..protocol import PatchFile, PatchMethods, PreparedPatch, RawRefusal
    from ..wire import Wire
    from .caches import Cache
    from .module import Change

NO_SOURCE = "The process has only this file's compiled code (.pyc), so there is no text to compare the edit with."
PREPARE_S = 20  # the time limit for preparing, which includes running new imports and constants


class _Plan:
    def __init__(self, files: list[PatchFile]) -> None:
        self.files = {real_path(each["file"]): each for each in files}
        self.texts = {file: each["text"] for file, each in self.files.items()}
        self.changes: list[Change] = []
        self.refused: list[RawRefusal] = []
        self.caches: list[Cache] = []
        self.created_before: list[str] = []


class Patch:
    def __init__(self, wire: Wire, roots: list[str]) -> None:
        self._wire, self._application = wire, Application(roots)
        self._usage, self._signs, self._finder = Usage(self._application), Signs(), imports.Finder(self._on_loaded)
        self._modules: dict[int, Module] = {}  # by the id of the namespace
        self._live = _Plan([])
        self._next: _Plan | None = None
        self._pending: list[str] = []  # the patch's files of which no module is patched yet
        self._cleared: list[Cache] = []
        self._is_on = self._is_preparing = False

    def methods(self) -> PatchMethods:
        return {"prepare_patch": self.prepare, "commit_patch": self.commit, "discard_patch": self.discard}

    def start(self) -> None:
        self._is_on = True

    def prepare(self, files: list[PatchFile]) -> PreparedPatch:
        """Runs on a thread of its own. It changes nothing that the service's code uses, even if it is refused."""
        if self._is_preparing or not self._is_on:
            raise AgentError("TIMEOUT", "An earlier patch is still running its new statements.", "Try again later.")
        self.discard()
        plan, deadline = _Plan(files), time.monotonic() + PREPARE_S
        self._next, self._is_preparing, plan.created_before = plan, True, list(self._finder.created)
        try:
            Printed().during(interruption.run, lambda _: time.monotonic() > deadline, self._fill_plan, plan)
        except interruption.Interrupted:
            plan.refused.append(
                Refusal(1, f"Its new statements ran for more than {PREPARE_S} s.").about(files[0]["file"])
            )
        finally:
            self._is_preparing = False
        result = self._describe(plan)
        if plan.refused or not self._is_on:
            self.discard()
        return result

    def commit(self) -> None:
        plan, self._next = self._next, None
        if plan is None:
            raise AgentError("NO_SESSION", "No patch is prepared.", "Patch again.")
        self._live = plan
        self._apply(plan.changes, plan.caches)
        plan.changes = []
        self._update_finder(plan)
        self._publish()
        self._patch_missed()

    def discard(self) -> None:
        plan, self._next = self._next, None
        for change in plan.changes if plan else ():
            change.module.discard(change)
        if plan:
            self._finder.drop_created([], besides=plan.created_before)
            self._update_finder(self._live)

    def tick(self) -> None:
        if not self._is_on:
            return
        # A call that was under way may have stored an old result since.
        while self._cleared:
            self._cleared.pop().clear()
        self._signs.refresh()
        if self._signs.is_asked_to_end:
            self.off()
            self._wire.send({"event": "patch_ended", "refusal": None})
        elif self._pending and not self._next:
            self._patch_missed()

    def off(self) -> None:
        self._is_on = False
        if not self._is_preparing:
            self.discard()
        live, self._live, modules = self._live, _Plan([]), list(self._modules.values())
        self._update_finder(self._live)
        self._apply([module.plan_revert(searches=False) for module in modules], live.caches)
        self._signs.show({})
        if native.get_ident() in native.own_threads:  # a forked child must be quick
            self._apply([module.plan_revert(searches=True) for module in modules], [])
        self._finder.drop_created([user for module in modules for user in module.users(None)])
        self._modules, self._cleared = {}, []

    def _fill_plan(self, plan: _Plan) -> None:
        for file, module in loaded.modules_of(plan.files):
            if plan.files[file]["is_new"]:
                imports.forget_lingering(module)
        plan.refused += _syntax_errors(plan)
        plan.refused += [Refusal(1, NO_SOURCE).about(file) for file in plan.files if shipped.is_compiled(file)]
        self._update_finder(plan)
        seen: set[int] = set()
        # A new import may load another of the files.
        while fresh := [each for each in loaded.modules_of(plan.files) if id(each[1]) not in seen]:
            seen.update(id(module) for _, module in fresh)
            self._plan_modules(plan, fresh)
            if plan.refused:
                return
        gone = (each for each in self._modules.values() if each.file not in plan.files and each.text is not None)
        plan.changes += [module.plan_revert(searches=True) for module in gone]
        plan.caches = self._caches_of(plan.changes)

    def _plan_modules(self, plan: _Plan, modules: list[tuple[str, ModuleType]]) -> None:
        """Every check of the source comes before any new statement runs."""
        waiting = []
        for file, module in modules:
            try:
                own = self._module_for(plan.files[file], module)
                waiting.append(own.plan(plan.texts[file], self._application, self._usage, plan.texts))
            except Refusal as refusal:
                plan.refused.append(refusal.about(plan.files[file]["file"]))
        plan.changes += waiting
        # One module may need what another adds, so each is tried again for as long as any gets further.
        while waiting and not plan.refused:
            failed = {change: why for change in waiting if (why := _refusal_of(change, plan))}
            if list(failed.values()) == [change.refusal for change in waiting]:
                plan.refused += failed.values()
            for change, refused in failed.items():
                change.refusal = refused
            waiting = list(failed)

    def _module_for(self, file: PatchFile, module: ModuleType) -> Module:
        namespace = contents.module_namespace(module)
        if id(namespace) not in self._modules:
            created = self._finder.created.get(namespace.get("__name__", ""))
            texts = loaded.texts_of(file["file"], file["earlier"]) if created is None else [created]
            self._modules.setdefault(id(namespace), Module(namespace, real_path(file["file"]), texts))
        return self._modules[id(namespace)]

    def _caches_of(self, changes: list[Change]) -> list[Cache]:
        affected = {id(each.module.namespace): {*each.patched, *each.names, *each.module.affected} for each in changes}
        found = caches.of_application(self._application) if any(affected.values()) else ()
        return [cache for cache in found if cache.depends_on(affected, self._application)]

    def _describe(self, plan: _Plan) -> PreparedPatch:
        edits = [(plan.files[each.module.file]["file"], each) for each in plan.changes if each.edit]
        loaded_files = {change.module.file for _, change in edits}
        return {
            "functions": [{"file": file, "name": name} for file, change in edits for name in change.patched],
            "names": [{"file": file, "name": name} for file, change in edits for name in change.names],
            "refused": plan.refused,
            "unloaded": [each["file"] for file, each in plan.files.items() if file not in loaded_files],
            "caches": [{"name": cache.name, "is_cleared": cache.can_be_cleared} for cache in plan.caches],
            "notes": [note for change in plan.changes for note in change.notes],
        }

    def _apply(self, changes: list[Change], stale: list[Cache]) -> None:
        native.uninterrupted(*(step for change in changes for step in change.module.steps(change)))
        for cache in stale:
            cache.clear()
        self._cleared = list(stale)
        for change in changes:
            change.module.settle(change)

    def _update_finder(self, plan: _Plan) -> None:
        present = {module.file for module in list(self._modules.values()) if module.text is not None}
        new = {file: each["text"] for file, each in plan.files.items() if each["is_new"]}
        self._pending = [file for file in plan.files if file not in present]
        imported = {file for file, _ in loaded.modules_of(self._pending)}
        self._finder.look_for(new, [file for file in self._pending if file not in imported])

    def _publish(self) -> None:
        named = {each.namespace["__file__"]: each.file for each in list(self._modules.values())}
        texts = self._live.texts
        self._signs.show({**texts, **{name: texts[file] for name, file in named.items() if file in texts}})

    def _patch_missed(self) -> None:
        """Patches the modules that were imported while the finder was not in place."""
        for _, module in loaded.modules_of(self._pending):
            self._patch_imported(module)
        self._update_finder(self._live)

    def _patch_imported(self, module: ModuleType) -> None:
        plan, file = _Plan(list(self._live.files.values())), real_path(str(module.__file__))
        known = self._modules.get(id(vars(module)))
        if file not in plan.files or (known and known.text == plan.texts[file]):
            return
        self._plan_modules(plan, [(file, module)])
        if plan.refused:  # the host ends the patch in every worker
            self._live.files.pop(file)
            self._wire.send({"event": "patch_ended", "refusal": plan.refused[0]})
        elif self._is_on:
            self._apply(plan.changes, [])
            self._live.caches += self._caches_of(plan.changes)
            self._publish()

    def _on_loaded(self, _: FrameType, module: ModuleType) -> None:
        """Runs on the thread that imports the module."""
        self._patch_imported(module)


def _syntax_errors(plan: _Plan) -> Iterator[RawRefusal]:
    """The syntax errors in files that are not loaded. A loaded file is compiled when it is compared."""
    for file in plan.files.keys() - {file for file, _ in loaded.modules_of(plan.files)}:
        try:
            Version(plan.texts[file], file)
        except Refusal as refusal:
            yield refusal.about(plan.files[file]["file"])


def _refusal_of(change: Change, plan: _Plan) -> RawRefusal | None:
    try:
        change.module.complete(change)
    except Refusal as refusal:
        return refusal.about(plan.files[change.module.file]["file"])
    return None
