"""The code that the injector starts in a worker. It connects to the relay and receives the agent.

The relay appends one call of `call_back`. If the relay has stopped waiting by the time this gets the GIL, the
connection is refused and nothing happens. Every module that this file imports is loaded before any program starts.
"""

import _imp
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib import machinery
    from importlib.machinery import ModuleSpec
    from typing import Any
else:
    import _frozen_importlib_external as machinery
    from _frozen_importlib import ModuleSpec

CO_FUTURE_ANNOTATIONS = 0x1000000
WAIT_S = globals().get("WAIT_S") or 10  # a starting child gives its own


def call_back(address: bytes, token: bytes, relay_uid: int, at_startup: bool = False) -> None:
    if not getattr(sys.modules.get("uwsgi"), "has_threads", True):
        return  # without threads the agent would freeze between requests; the host reports a worker that holds the GIL
    # Holds one importer for each bundle digest, so that releases of podbreak never mix, and their shared socket module.
    loaded = vars(sys).setdefault("_podbreak_loaded", {})
    socket = loaded.get("_socket") or loaded.setdefault("_socket", sys.modules.get("_socket") or load_socket())
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)

    def read(size: int) -> bytes:
        data = b""
        while len(data) < size:
            chunk = connection.recv(size - len(data))
            if not chunk:
                raise EOFError
            data += chunk
        return data

    try:
        connection.settimeout(WAIT_S)
        connection.connect(address)
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)  # pid, uid, gid
        if int.from_bytes(credentials[4:8], sys.byteorder) != relay_uid:
            raise PermissionError
        connection.sendall(token)
        digest, bundle = read(16).decode(), read(int.from_bytes(read(4), "big"))
        if digest not in loaded:
            scope: dict[str, Any] = {"__name__": "podbreak_importer"}
            exec(compile(bundle[: bundle.index(0)], "<podbreak>/importer.py", "exec", CO_FUTURE_ANNOTATIONS), scope)
            loaded.setdefault(digest, scope["Importer"](bundle, standard_folders(), create, {"_socket": socket}))
        loaded[digest].load("podbreak_agent").start(connection, at_startup)
    except BaseException as error:  # anything uncaught would be printed to the service's log
        try:
            connection.sendall(b"!" + ascii(error).encode())
        except OSError:
            pass
        connection.close()
    for name in ("call_back", "standard_folders", "load_socket", "create"):
        del globals()[name]  # each forms a cycle with its globals, and a service may rarely collect cycles


def standard_folders() -> "list[str]":
    library = sys.modules["encodings"].__path__[0].rpartition("/")[0]
    named = [entry for entry in sys.path if isinstance(entry, str) and entry.endswith("/lib-dynload")]
    return [library, *named, f"{library}/lib-dynload"]


def load_socket() -> "Any":
    if _imp.is_builtin("_socket"):
        return create(ModuleSpec("_socket", None, origin="built-in"))
    kind = machinery.ExtensionFileLoader, _imp.extension_suffixes()
    specs = (machinery.FileFinder(folder, kind).find_spec("_socket") for folder in standard_folders())
    return create(next(filter(None, specs)))


def create(spec: ModuleSpec) -> "Any":
    """Creates a C module.

    A single-phase module adds itself to `sys.modules`; that is undone before other threads run.
    """
    make, run = (_imp.create_dynamic, _imp.exec_dynamic) if spec.loader else (_imp.create_builtin, _imp.exec_builtin)
    if spec.name in sys.modules:  # the application has a module of that name
        put_back = map(sys.modules.__setitem__, [spec.name], [sys.modules[spec.name]])
    else:
        put_back = map(sys.modules.pop, [spec.name], [None])  # type: ignore[arg-type]
    module, _ = next(zip(map(make, [spec]), put_back))
    run(module)
    return module
