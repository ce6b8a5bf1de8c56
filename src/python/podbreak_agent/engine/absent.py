"""The placeholder for whatever pydevd uses but was not given."""

from __future__ import annotations

from collections.abc import Iterator


class _Absent:
    """Does nothing and is false, however it is used."""

    def __call__(self, *_: object, **__: object) -> _Absent:
        return self

    def __getattr__(self, name: str) -> _Absent:
        return self

    def __getitem__(self, key: object) -> _Absent:
        return self

    def __iter__(self) -> Iterator[object]:
        return iter(())

    def __bool__(self) -> bool:
        return False

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return ()


ABSENT = _Absent()
