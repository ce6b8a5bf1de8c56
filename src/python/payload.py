"""What the injector starts in the worker: it calls the relay back, and receives the agent.

The relay appends one call of `call_back`. If the invitation has lapsed by the time this gets the GIL, the connection
is refused and nothing happens.
"""

import _socket
import sys


def call_back(address: bytes, token: bytes, relay_uid: int) -> None:
    if not getattr(sys.modules.get("uwsgi"), "has_threads", True):
        return  # the agent would freeze between requests; to the host, this is one more worker that holds the GIL
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)

    def read(size: int) -> bytes:
        data = b""
        while len(data) < size:
            chunk = connection.recv(size - len(data))
            if not chunk:
                raise EOFError
            data += chunk
        return data

    try:
        connection.settimeout(10)
        connection.connect(address)
        credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)  # pid, uid, gid
        if int.from_bytes(credentials[4:8], sys.byteorder) != relay_uid:
            raise PermissionError
        connection.sendall(token)
        digest, bundle = read(16).decode(), read(int.from_bytes(read(4), "big"))
        name = "_podbreak_agent_" + digest  # so that releases never mix
        loader: dict[str, object] = {"__name__": "podbreak_loader"}
        exec(compile(bundle[: bundle.index(0)], "<podbreak>/loader.py", "exec"), loader)
        loader["install"](bundle, {"podbreak_agent": name}, name).start(connection)  # type: ignore[operator]
    except BaseException as error:  # anything uncaught would be printed to the service's log
        try:
            connection.sendall(b"!" + ascii(error).encode())
        except OSError:
            pass
        connection.close()
