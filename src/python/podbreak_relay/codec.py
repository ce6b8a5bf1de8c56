"""JSON through the C half of the `json` package. The Python half would import `re`, which costs 100 ms uncompiled."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

try:
    import _json
except ImportError:  # PyPy, which the relay must still be able to describe
    import json

    decode = json.loads

    def encode(value: object) -> bytes:
        return json.dumps(value).encode()

else:

    class _Options:
        strict = True
        object_hook = object_pairs_hook = array_hook = None
        parse_float = parse_constant = float
        parse_int = int

    _scan = _json.make_scanner(_Options())  # type: ignore[arg-type]
    _encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, False, False)

    def decode(data: bytes) -> Any:  # type: ignore[misc]
        return _scan(data.decode(), 0)[0]

    def encode(value: object) -> bytes:
        return "".join(_encode(value, 0)).encode()
