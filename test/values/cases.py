"""Runs the agent's renderer on awkward values, and prints what it gave as JSON: `cases.py SRC_PYTHON NAMES_JSON`."""

import base64
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import gc
import json
import os
import pathlib
import sys
import tracemalloc
import types
import urllib.parse
import uuid
import weakref

os.environ["PAYMENT_SECRET"] = "env-S3CRET-value"
sys.path.insert(0, sys.argv[1])

from podbreak_agent.values.messages import describe_exception
from podbreak_agent.values.names import is_secret_name
from podbreak_agent.values.render import render
from podbreak_agent.values.variables import Handles, describe_result, list_children, list_scope

ran = []


def trap(name):
    def method(*_):
        ran.append(name)
        raise RuntimeError(name)

    return method


HOOKS = "repr str iter len bool getitem getattr getattribute dir eq format contains index abs".split()
TRAPS = {f"__{hook}__": trap(hook) for hook in HOOKS}
Meta = type("Meta", (type,), {**TRAPS, "__hash__": type.__hash__, "__instancecheck__": trap("instancecheck")})


def trapped(name, base=object, **more):
    namespace = {**TRAPS, "__hash__": object.__hash__, "items": trap("items"), "total": property(trap("getter"))}
    return Meta(name, (base,), {**namespace, **more})


def holding(value, /, **attributes):
    for name, item in attributes.items():
        object.__setattr__(value, name, item)
    return value


def shown(scope, **options):
    return {each["name"]: each["value"] for each in list_scope(scope, Handles(), **options)["variables"]}


def expanded(scope, *path, masked=True, listed_masked=True, start=0):
    handles = Handles()
    page = list_scope(scope, handles, masked=listed_masked)
    for name in path:
        ref = next(each["ref"] for each in page["variables"] if each["name"] == name)
        page = list_children(handles.get(ref), handles, start, masked=masked)
    return page


def result_of(source, value, handles):
    return describe_result(source, value, handles, handles.result_mask())


def values_of(page):
    return {each["name"]: each["value"] for each in page["variables"]}


class Slotted:
    __slots__ = ("__hidden", "set", "unset")

    def __init__(self):
        self.set, self.__hidden = 1, 2


class Both(Slotted):
    pass


class Colour(enum.IntEnum):
    RED = 1


@dataclasses.dataclass
class User:
    name: str
    password: str

    def __repr__(self):
        return f"<User {self.name} {self.password}>"


class Money:
    def __repr__(self):
        return "$5"


class Broken:
    def __init__(self):
        self.size = 1

    def __repr__(self):
        raise ValueError("no repr")


Point = collections.namedtuple("Point", "x y")


def ordinary():
    recent = collections.OrderedDict(a=1, b=2)
    recent.move_to_end("a")
    values = [
        None,
        True,
        1.5,
        -7,
        "é\n",
        b"\xff",
        bytearray(b"a"),
        (1,),
        (),
        set(),
        {1},
        frozenset({1}),
        range(1, 9, 2),
    ]
    values += [{"a": [1, (2, 3)]}, Point(1, 2), collections.deque([1]), decimal.Decimal("1.10"), ValueError("x", 1)]
    values += [
        datetime.datetime(2024, 1, 2, tzinfo=datetime.timezone.utc),
        pathlib.PurePosixPath("/a"),
        uuid.UUID(int=1),
    ]
    texts = shown({str(index): value for index, value in enumerate(values)}).values()
    others = {"slots": Slotted(), "both": holding(Both(), extra=3), "enum": Colour.RED, "recent": recent}
    others.update(function=ordinary, cls=Point, module=json, method=Money().__repr__, bare=object(), __name__="hidden")
    return {"unlike_repr": [text for text, value in zip(texts, values) if text != repr(value)], **shown(others)}


def hostile():
    scope = {
        "getters": holding(trapped("Lazy")(), stored=1),
        "proxy": trapped("Proxy", __class__=property(trap("class")))(),
        "fake_dict": trapped("FakeDict", __dict__=property(trap("dict")))(),
        "impostor": trapped("UUID", __module__="uuid")(),
        "mapping": trapped("Mapping", dict)(a=1),
        "sequence": trapped("Sequence", list)([1]),
        "text": trapped("Text", str)("a"),
        "number": trapped("Number", int)(5),
        "fake_fields": trapped("Row", tuple, _fields=(trapped("Field")(),))([1]),
        "keyed": {trapped("Key")(): 1},
        "zoned": datetime.time(1, tzinfo=trapped("Zone", datetime.tzinfo)()),
        "error": trapped("Failure", Exception, args=property(trap("args")))("why"),
        "cls": trapped("Lazy"),
        "generator": (ran.append("generator") for _ in range(1)),
    }
    handles = Handles()
    page = list_scope(scope, handles)
    for each in page["variables"]:
        if "ref" in each:
            list_children(handles.get(each["ref"]), handles)
    return {**values_of(page), "described": describe_exception(scope["error"]), "ran": ran}


def huge():
    cycle = {}
    cycle["self"] = [cycle]
    deep = []
    for _ in range(5000):
        deep = [deep]
    scope = {"text": "x" * 100_000_000, "table": dict.fromkeys(range(1_000_000)), "cycle": cycle, "broken": Broken()}
    scope.update(deep=deep, number=1 << 10_000_000, span=range(1 << 100_000), ratio=fractions.Fraction(1 << 100_000, 3))
    tracemalloc.start()
    page = list_scope(scope, Handles())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    wide = list_scope({f"{'名' * 500}{index}": "😀" * 500 for index in range(1000)}, Handles())
    return {
        "page": page,
        "peak": peak,
        "last": expanded(scope, "table", start=999_998),
        "first_next": expanded(scope, "table")["next"],
        "wide_bytes": len(json.dumps(wide, ensure_ascii=False).encode()),
        "wide_next": wide["next"],
    }


def secrets():
    scope = {
        "password": "local-S3CRET-1",
        "api_key": "S3CRET" * 1000,
        "otp": 493817,
        "token": None,
        "token_count": 51200,
        "pwd": "/app",
        "user": User("ann", "S3CRET"),
        "config": {"db": {"PASSWORD": b"S3CRET", "port": 5432}},
        "headers": [(b"cookie", b"S3CRET"), (b"accept", b"*/*")],
        "argv": ["app", "--token", "S3CRET", "-v"],
        "credentials": {"user": "S3CRET", "S3CRET-as-key": True},
        "copy": "is local-S3CRET-1, and env-S3CRET-value",
    }
    cut = [{"password": "local-S3CRET-1", "text": "." * pad + "local-S3CRET-1" * 3} for pad in range(150, 210)]
    cut += [{"pair": {"pad": "." * pad, "token": "local-S3CRET-1"}} for pad in range(150, 210)]
    before = repr(scope)
    return {
        "masked": list_scope(scope, Handles())["variables"],
        "unmasked": shown(scope, masked=False),
        "shared": values_of(expanded(scope, "credentials", listed_masked=False)),
        "opened": values_of(expanded(scope, "credentials", masked=False)),
        "paged": values_of(expanded(scope, "argv", start=2)),
        "cut": [text for each in cut for text in shown(each).values()],
        "environ": json.dumps(expanded({"environ": os.environ}, "environ", "_data")),
        "exception": describe_exception(ValueError("refused env-S3CRET-value")),
        "unchanged": repr(scope) == before,
    }


def results():
    cases = {"money": Money(), "broken": Broken(), "user": User("ann", "S3CRET"), "len(password)": 1024}
    cases.update({"password[:4]": "S3CR", 'headers.get("Authorization")': "S3CRET"})
    return {source: result_of(source, value, Handles())["value"] for source, value in cases.items()}


def neighbours():
    request = types.SimpleNamespace(COOKIES={"visitor": "S3CRET0001", "theme": "dark"})
    scope = {
        "jar": request.COOKIES,
        "visitor": "S3CRET0001",
        "theme": "dark",
        "request": request,
        "credentials": {"region": "eu-west-1"},
        "region": "eu-west-1",
        "header": (b"X-Api-Key", b"x-api-key", b"S3"),
        "row": ("db", "password", "S3CRET-02", "port"),
        "columns": ("name", "password", "password1", "address1"),
        "record": {"value": "S3", "name": "DB_PASSWORD"},
        "variable": types.SimpleNamespace(_name="TOKEN", _value="S3"),
        "wrapped": holding(type("Secret", (), {})(), _value="S3"),
        "lexeme": holding(type("Token", (), {})(), value="else"),
        "netloc": urllib.parse.urlsplit("pg://ann:plain@db").netloc,
        "word": "plain",
        "form": {"pwd": ["S3"], "first_pass": "done"},
        "command": ["docker", "exec", "db", "mysql", "-pS3", "shop"],
        "mkdir": ["mkdir", "-p", "out"],
    }
    local = {"password": "hunter2", "request": request}
    return {
        "shown": shown(scope),
        "paged": values_of(expanded(scope, "header", start=2)),
        "message": describe_exception(ValueError("refused hunter2"), scopes=[{}, local]),
        "arguments": describe_exception(OSError(13, "refused hunter2"), scopes=[local]),
        "logged": render(request.COOKIES, 100, name="jar", scopes=[local]).text,
    }


def expressions():
    names = {"path": "/a", "token": "S3", "user": types.SimpleNamespace(otp=493817)}
    sources = ["(path, token)", "path, [token, ','], len(token)", "{'a': path, 'b': token}", "dict(a=path, b=token)"]
    sources += ["(path, token)[::-1]", "(path,) + (token,)", "[b for a, b in [(1, token), (2, token)]]"]
    sources += ["(*[], path, *[token, token])", "(x := token, x)", "(path, user.otp)"]
    return {source: result_of(source, eval(source, dict(names)), Handles())["value"] for source in sources}


def reprs():
    def shown_by(method, password="alice-S3CRET"):
        user = holding(type("User", (), {"__repr__": method})(), name="alice", password=password)
        return result_of("user", user, Handles())["value"]

    def stored(user):
        return vars(user)["pass" + "word"]

    return {
        "harmless": shown_by(lambda user: f"<User: {user.name}>"),
        "withheld": [
            shown_by(lambda user: f"<User {stored(user)}>"),
            shown_by(lambda user: f"<User {stored(user)}>", "ab"),
            shown_by(lambda user: f"<User ...{stored(user)[-4:].lower()}>"),
            shown_by(lambda user: f"<User {stored(user)}>", 493817),
            shown_by(lambda user: f"<User {base64.b64encode(user.password.encode())}>"),
        ],
    }


def lifetimes():
    gc.disable()
    user = User("ann", "local-S3CRET-1")
    alive, scope, handles = weakref.ref(user), {"user": user, "credentials": [user]}, Handles()
    list_scope(scope, handles)
    result_of("(user, token)", (user, user), handles)
    render(user, 10, scopes=[scope])
    del user, scope, handles
    freed = alive() is None
    gc.enable()
    return {"freed": freed}


def messages_about_secrets():
    return shown(
        {
            "REASON_NO_CSRF_COOKIE": "CSRF cookie not set.",
            "copy": "Refused: CSRF cookie not set.",
            "errors": {"password_mismatch": "The two passwords didn't match."},
            "token_missing": "S3CRET",
            "message_credentials": {"user": "S3CRET"},
            "password": "My horse is correct.",
            "secret_message": "Attack at dawn.",
        }
    )


def misjudged_names():
    names = json.loads(pathlib.Path(sys.argv[2]).read_text())
    return [name for kind in names for name in names[kind] if is_secret_name(name) != (kind == "secret")]


CASES = (
    ordinary,
    hostile,
    huge,
    secrets,
    results,
    neighbours,
    expressions,
    reprs,
    lifetimes,
    messages_about_secrets,
    misjudged_names,
)
print(json.dumps({case.__name__: case() for case in CASES}))
