"""Which names hold secrets. `src/guard/redaction/names.ts` has the same rule, and one list of cases tests both."""

from __future__ import annotations

import re
from functools import lru_cache

MAX_NAME_CHARS = 100

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET = re.compile(
    r"(pass(word|wd|phrase|code)s?|secrets?|token|cookies?|credentials?|authorization|sessionid)_"
    r"|_(creds|jwt|bearer|otp|totp|cvv)_"
    r"|(api|secret|private|priv|access|account|signing|encryption|master|license|auth|session|hmac|ssh)_?keys?_"
    r"|_(api|access|refresh|auth)_tokens_"
    r"|_(db|database|smtp|mail|email|user|admin|root|mysql|pg|postgres|redis|default)_?(pass|pwd|pw)_"
    r"|_auth_(header_)?$"
    r"|_(amz|goog)_signature_"
)
_ABOUT_A_SECRET = re.compile(
    r"_(count|len|length|size|limit|usage|index|id|ids|name|names|type|kind|field|fields|file|path|dir|url|uri|endpoint"
    r"|ttl|age|at|in|expiry|expires|lifetime|timeout|seconds|minutes|days|enabled|required|policy|validators|domain"
    r"|error|exception|class|service|client|provider|form|view)_$"
)


def is_secret_name(name: str) -> bool:
    return len(name) <= MAX_NAME_CHARS and _is_secret(name)


@lru_cache(maxsize=1024)
def _is_secret(name: str) -> bool:
    words = f"_{'_'.join(_WORD.findall(name)).lower()}_"
    return bool(_SECRET.search(words)) and not _ABOUT_A_SECRET.search(words)
