"""Finds what a server calls for each request, and wraps it."""

from __future__ import annotations

import sys
from types import FunctionType, ModuleType

from .. import frame_locals, lines, native
from ..library import is_library
from ..values import contents
from ..values.view import HEAP_TYPE, package_of, stored
from . import asgi, wsgi
from .patches import loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .patches import Patches, Wrap

# Python looks `__call__` up on each call, so wrapping these reaches the object that any server already holds.
FRAMEWORKS: dict[tuple[str, str], Wrap] = {
    ("flask.app", "Flask"): wsgi.wrap,
    ("django.core.handlers.wsgi", "WSGIHandler"): wsgi.wrap,
    ("django.core.handlers.asgi", "ASGIHandler"): asgi.wrap,
    ("starlette.applications", "Starlette"): asgi.wrap,
}
USUAL_NAMES = ("application", "app")
# Where the server classes of these modules keep the application. Their packages have other classes that hold one.
SERVERS = {
    "gunicorn.workers.base": "wsgi",
    "uvicorn.server": "config",
    "wsgiref.simple_server": "application",
    "werkzeug.serving": "app",
    "waitress.server": "application",
}
OUTER_FRAMES = 30


def wrap_frameworks(patches: Patches) -> list[str]:
    """Wraps the frameworks that are loaded, and returns their names."""
    return [
        name for (module, name), wrap in FRAMEWORKS.items() if patches.attribute(loaded(module, name), "__call__", wrap)
    ]


def wrap_others(patches: Patches) -> list[str]:
    """Wraps the applications that are no framework's, as well as middleware around a framework. Returns their names."""
    frameworks = tuple(filter(None, (loaded(*place) for place in FRAMEWORKS)))
    names = []
    served = [*_held_by_servers(), *_named_in_command()]
    for candidate in served or _by_usual_name():
        cls = type(candidate)
        if cls is FunctionType and (wrap := _wrapper_for(candidate, 0, bool(served))):
            patches.function(candidate, wrap)
            names.append(candidate.__name__)
        elif not issubclass(cls, (*frameworks, type)):
            owner = next(
                (each for each in contents.ancestry(cls) if "__call__" in contents.class_namespace(each)), None
            )
            if owner and contents.class_flags(owner) & HEAP_TYPE:
                wrap = _wrapper_for(contents.class_namespace(owner)["__call__"], 1, bool(served))
                names += [contents.class_name(cls)] if wrap and patches.attribute(owner, "__call__", wrap) else []
    return names


def _wrapper_for(function: Any, bound: int, is_served: bool) -> Wrap | None:
    """Chooses WSGI or ASGI by the function's kind and parameters. The wrappers check each call's arguments too."""
    if type(function) is not FunctionType or function.__code__.co_flags & lines.CO_ASYNC_GENERATOR:
        return None
    code = function.__code__
    is_async, count = code.co_flags & lines.CO_COROUTINE, code.co_argcount - bound
    is_open = (is_served and code.co_flags & lines.CO_VARARGS) or native.is_own(code)
    if is_async:
        return asgi.wrap if count == len(asgi.PARAMETERS) or is_open else None
    return wsgi.wrap if count == 2 or is_open else None


def _held_by_servers() -> Iterator[Any]:
    for server in _server_candidates():
        modules = map(contents.class_module, contents.ancestry(type(server)))
        held = next(filter(_is_set, (stored(server).get(SERVERS.get(module, "")) for module in modules)), None)
        while held is not None and package_of(type(held)) == "uvicorn":  # its settings, and then its own middleware
            held = stored(held).get("loaded_app", stored(held).get("app"))
        if held is not None:
            yield held
    if isinstance(mounted := loaded("uwsgi", "applications"), dict):
        yield from mounted.values()


def _is_set(value: object) -> bool:
    return value is not None


def _server_candidates() -> list[object]:
    """The `self` of the outermost calls of each thread."""
    found: dict[int, object] = {}
    for top in native.top_frames().values():
        for frame in list(native.stack(top))[-OUTER_FRAMES:]:
            if frame.f_code.co_flags & lines.CO_OPTIMIZED and is_library(frame.f_code.co_filename):
                found.update((id(each), each) for each in frame_locals.variables(frame, ["self", "server"]).values())
    return list(found.values())


def _named_in_command() -> Iterator[Any]:
    """The applications that the command line names, as in `hypercorn shop.main:app`."""
    for word in map(str, getattr(sys, "argv", ())):
        module, _, name = word.rpartition("=")[2].partition(":")
        if name and (found := loaded(module.removesuffix(".py").replace("/", "."), name)) is not None:
            yield found


def _by_usual_name() -> list[Any]:
    modules = [vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType]
    own = [each for each in modules if type(file := each.get("__file__")) is str and not is_library(file)]
    return [each[name] for each in own for name in USUAL_NAMES if name in each]


def accepted_hosts() -> list[str]:
    """The patterns for `Host` in the application's settings. Empty if it has none, or none that can be read."""
    django = stored(stored(loaded("django.conf", "settings")).get("_wrapped"))
    patterns = [django.get("ALLOWED_HOSTS")]
    for candidate in (*_held_by_servers(), *_named_in_command(), *_by_usual_name()):
        held = stored(candidate)
        if issubclass(type(config := held.get("config")), dict):  # Flask
            patterns += dict.get(config, "TRUSTED_HOSTS"), [dict.get(config, "SERVER_NAME")]  # type: ignore[arg-type]
        for each in map(stored, middleware if type(middleware := held.get("user_middleware")) is list else ()):
            options = each.get("kwargs", each.get("options"))  # Starlette
            patterns.append(options.get("allowed_hosts") if type(options) is dict else None)
    return [host for each in patterns if isinstance(each, (list, tuple)) for host in each if type(host) is str]
