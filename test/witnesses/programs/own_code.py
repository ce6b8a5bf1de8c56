"""Showing the program's objects runs none of their code, and consumes none of their items."""

from witness import Stumble, expect, run, stumbling

ran = []
SPECIAL = "repr str format len iter bool eq getattr getattribute getitem dir".split()


def spies():
    def spy(name):
        return lambda *_: ran.append(name)

    return {f"__{name}__": spy(name) for name in SPECIAL} | {"balance": property(spy("a property"))}


Meta = type("Meta", (type,), spies() | {"__hash__": type.__hash__, "__getattribute__": type.__getattribute__})
LOUD = [Meta("Loud", (base,), spies())() for base in (object, dict, list, str, int, tuple)]
Refused = type("Refused", (Exception,), spies())


def fail():
    with stumbling:
        raise Stumble(len(LOUD)) from Refused(LOUD)  # mark: probe


def turn():
    plain, mapping, *others = LOUD  # noqa: RUF059
    rows, lazy = iter([1, 2]), (each for each in [3])
    fail()
    expect(([*rows, *lazy], ran), ([1, 2, 3], []), "the items, and the methods that ran")


run(turn)
