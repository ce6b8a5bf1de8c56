"""What a recording keeps of calls and exceptions. It keeps none of the service's objects but numbers and texts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..line_names import LineNames
    from .effects import Effect
    from .functions import Function
    from .variables import Remembered


class Site:
    """A function as called through one chain of lines. Repeats are counted here, so a loop folds with its callees."""

    __slots__ = ("below", "calls", "hits")

    def __init__(self) -> None:
        self.calls = 0
        self.hits: dict[int, int] = {}  # how many steps each line has had
        self.below: dict[tuple[int, int], Site] = {}


class Repeats:
    """The calls that one call makes at one site. `hidden` of them are not shown, and took `seconds`."""

    __slots__ = ("count", "has_shown", "hidden", "seconds")

    def __init__(self) -> None:
        self.count, self.hidden, self.seconds = 0, 0, 0.0
        self.has_shown = False


class Call:
    # Defaults, since most calls in a loop never need their own.
    is_first = False  # among those of its repeats that are shown
    is_shown = is_late = has_called = False
    is_folding = True  # whether the line that it is on has no step
    folded = step = 0  # the lines since its latest step, and that step's number
    ended_at: float | None = None
    returned: str | None = None
    leaving: Raised | None = None  # the exception that would end it if it ended now
    raised: Raised | None = None
    query: Effect | None = None  # one that its current line is making
    earlier_caller: object = None
    owner: Site | None = None  # tells its recording from an earlier one, without keeping that alive
    # Only one that is shown has these.
    hits: dict[int, int]  # how many steps each line has had
    names: LineNames  # of its latest step's line
    seen: dict[str, Remembered]

    def __init__(self, function: Function, parent: Call | None, site: Site, repeats: Repeats, now: float) -> None:
        self.function, self.code, self.parent, self.site, self.repeats = function, function.code, parent, site, repeats
        self.began_at, self.called_at = now, parent.line if parent else 0
        self.line: int = 0
        # The lines that get no more steps. Until the call is shown, they are all that have had one at its site.
        self.spent = {} if function.drivers else site.hits
        self.callees: dict[Site, Repeats] = {}
        self.errors: dict[int, Raised] = {}

    def nearest_step(self) -> int:
        """Its latest step, or that of the nearest caller that has one."""
        call: Call | None = self
        while call and not call.step:
            call = call.parent
        return call.step if call else 0


class Raised:
    """One exception, however many frames it reaches. `count` includes later ones of its kind from the same line."""

    is_handled = is_replaced = False
    count = 1

    def __init__(self, kind: str, message: str, function: Function, line: int) -> None:
        self.kind, self.message, self.function, self.line = kind, message, function, line
        self.step = 0
