"""The container's listening TCP ports, and connecting to them."""

from __future__ import annotations

import _socket
import sys

from . import procfs
from .errors import RelayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import ListeningSocket

LISTEN = "0A"
LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listeners() -> list[ListeningSocket]:
    found: list[ListeningSocket] = []
    for family, table in ((_socket.AF_INET, "tcp"), (_socket.AF_INET6, "tcp6")):
        for row in map(str.split, procfs.read(f"/proc/net/{table}").splitlines()[1:]):
            if row[3] == LISTEN:
                address, port = row[1].split(":")
                words = (int(address[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(address), 8))
                host = _socket.inet_ntop(family, b"".join(words))
                found.append({"host": host, "port": int(port, 16), "inode": int(row[9])})
    return found


def dial(port: int) -> _socket.socket:
    """Connects to whichever of the container's own addresses listens on the port."""
    hosts = [LOOPBACK_FOR.get(row["host"], row["host"]) for row in listeners() if row["port"] == port]
    for host in hosts or ["127.0.0.1"]:
        connection = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
        connection.settimeout(3)
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        if connection.connect_ex((host.encode(), port)) == 0:  # bytes, or the idna codec would be imported
            return connection
        connection.close()
    ports = ", ".join(map(str, sorted({row["port"] for row in listeners()}))) or "none"
    raise RelayError(
        "INVALID_ARGUMENT", f"Nothing in the target accepts connections on port {port}.", f"Open ports: {ports}."
    )
