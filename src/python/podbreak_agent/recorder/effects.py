"""Recognises the queries and outgoing calls of well-known libraries by their frames. Parameters are not read."""

from __future__ import annotations

from .. import frame_locals
from ..guard.ownership import pass_on
from ..values.contents import text_of
from ..values.view import name_of, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from .functions import Function

    Read = Callable[[dict[str, Any]], tuple[str, str]]  # from a frame's variables: a method, and a URL or a statement

TEXT_CHARS = 4000
USUAL_PORTS = {"http": 80, "https": 443}


class Effect:
    """A query if it has no `method`. `count` is above 1 for repeats on lines that are folded."""

    count = 1
    seconds = 0.0
    status: int | None = None
    error: str | None = None
    template: tuple[str, int] | None = None  # the file and the line, if a template caused it

    def __init__(self, method: str, text: str, function: Function | None, line: int, step: int, now: float) -> None:
        self.method, self.text, self.function, self.line = method, text, function, line
        self.step, self.began_at = step, now


class Source:
    """One with no `read` waits for the answer to the call before it."""

    def __init__(self, read: Read | None) -> None:
        self._read, self.is_answer = read, read is None

    def read(self, frame: FrameType) -> tuple[str, str] | None:
        """None for a version of the library that is not known."""
        try:
            return self._read(frame_locals.variables(frame)) if self._read else None
        except (AttributeError, LookupError, TypeError):
            pass_on()
            return None


def status_of(response: object) -> int | None:
    held = stored(response)
    status = held.get("status_code", held.get("status"))
    return int(status) if isinstance(status, int) else None


def _text(value: object) -> str:
    return text_of(value, TEXT_CHARS) or f"<{name_of(value)}>"


def _statement(name: str) -> Source:
    return Source(lambda variables: ("", _text(variables[name])))


def _url(scheme: str, host: object, port: object, path: object) -> str:
    if not _text(path).startswith("/"):  # a proxy is given the whole of it
        return _text(path)
    suffix = f":{port}" if type(port) is int and port != USUAL_PORTS.get(scheme) else ""
    return f"{scheme}://{_text(host)}{suffix}{_text(path)}"


def _connection(variables: dict[str, Any]) -> tuple[str, str]:
    """A pool of urllib3, or a connection of the standard library."""
    held, scheme = stored(variables["self"]), "https" if "HTTPS" in name_of(variables["self"]) else "http"
    return _text(variables["method"]), _url(scheme, held["host"], held["port"], variables["url"])


def _urllib(variables: dict[str, Any]) -> tuple[str, str]:
    held = stored(variables["req"])
    return _text(held.get("method") or ("GET" if held["_data"] is None else "POST")), _text(held["_full_url"])


def _httpx(variables: dict[str, Any]) -> tuple[str, str]:
    held = stored(variables["request"])
    return _text(held["method"]), _text(str(stored(held["url"])["_uri_reference"]._replace(userinfo="")))


def _aiohttp(variables: dict[str, Any]) -> tuple[str, str]:
    url = variables["str_or_url"]
    return _text(variables["method"]), _text(str(url) if type(url).__module__.startswith("yarl") else url)


_PSYCOPG = {"execute": _statement("query"), "executemany": _statement("query")}
SOURCES: dict[str, dict[str, Source]] = {
    "/django/db/backends/utils.py": dict.fromkeys(("_execute", "_executemany"), _statement("sql")),
    "/sqlalchemy/engine/default.py": dict.fromkeys(
        ("do_execute", "do_executemany", "do_execute_no_params"), _statement("statement")
    ),
    "/psycopg/cursor.py": _PSYCOPG,
    "/psycopg/cursor_async.py": _PSYCOPG,
    "/asyncpg/connection.py": dict.fromkeys(("execute", "_execute", "_executemany"), _statement("query")),
    "/urllib3/connectionpool.py": {"urlopen": Source(_connection)},
    "/urllib/request.py": {"do_open": Source(_urllib)},
    "/http/client.py": {"request": Source(_connection), "getresponse": Source(None)},
    "/httpx/_client.py": {"_send_single_request": Source(_httpx)},
    "/aiohttp/client.py": {"_request": Source(_aiohttp)},
}
FILES = tuple(SOURCES)


def source_of(code: CodeType) -> Source | None:
    return next((each.get(code.co_name) for file, each in SOURCES.items() if code.co_filename.endswith(file)), None)
