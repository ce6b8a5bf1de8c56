import builtins
import datetime
import decimal
import functools
import json
import re
import subprocess
import types

from watched import complete, message, report, show, throw


class Moment(datetime.datetime):
    def __repr__(self):
        return "then"


class Money(decimal.Decimal):
    pass


class Short(Exception):
    def __init__(self, order, missing):
        self.order, self.missing = order, missing

    def __str__(self):
        return f"Order {self.order} lacks {self.missing}"


class Counted(Exception):
    def __str__(self):
        self.times = 1
        return "counted"


class Account:
    def __init__(self):
        self._cache, self.name, self.lines = {}, "ann", [{"sku": Moment(2026, 1, 2)}]

    @property
    def balance(self):
        return 1

    def __repr__(self):
        return "account"


def rows():
    yield 1


started = rows()
next(started)
show(
    moment=Moment(2026, 1, 2, 3, 4, tzinfo=datetime.timezone.utc),
    money=Money("-1.50"),
    match=re.match(r"(\d+)-(\w)", "42-a"),
    keys={"a": 1}.keys(),
    items={"token": "plain"}.items(),
    proxy=types.MappingProxyType({"a": 1}),
    generator=started,
    partial=functools.partial(rows, 1, password="plain"),
    account=Account(),
    error=FileNotFoundError(2, "No such file", "/a.csv"),
    deep={"a": {"b": {"c": {"d": [{"e": 1}]}}}},
)
if hasattr(builtins, "frozendict"):
    show(frozen=builtins.frozendict(a=1, password="plain"), sentinel=builtins.sentinel("MISSING"))
message("file", lambda: open("/no/such.csv"))
message("key", lambda: {}["a"])
message("json", lambda: json.loads("{nope"))
message("decode", lambda: b"\xff".decode())
message("attribute", lambda: Account().missing)
message("process", lambda: throw(subprocess.CalledProcessError(2, ["ls"])))
message("formatted", lambda: throw(Short(7, ["tea"])))
message("with_effect", lambda: throw(Counted("why")))
message("holds_object", lambda: throw(ValueError(Account())))
message("formats_object", lambda: throw(Short(Account(), 1)))
for text in (
    "acc",
    "account.",
    "account._",
    "f(account.lines[0]['sku'].ye",
    "account.balance.",
    "account.lines[3].",
    "f().",
):
    complete(text, account=Account())
report()
