"""No warning is shown, not even the compiler's for this file, and the filters stay as they are."""

import warnings

from witness import Stumble, expect, run, stumbling

warnings.simplefilter("always")
warnings.showwarning = lambda message, *_: expect(message, None, "a warning")
FILTERS = list(warnings.filters)


def never_called(text):
    return text is "literal"  # noqa: F632


def turn():
    with stumbling:
        raise Stumble  # mark: probe
    for _ in range(300):
        expect(warnings.filters, FILTERS, "the filters")


run(turn)
