"""Prints the names that each marked line below reads."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "src/python"))

from podbreak_agent.line_names import LineNames

SOURCE = """
async def handle(order, rows, other):
    with LOCK:  # with
        total = await price(order, TAX)  # awaiting
        LATER.append(other)
    while rows > LIMIT:  # loop
        rows = BODY
    send(  # continued
        order,
        settings.URL if rows else FALLBACK,
    )
    LATER.append(other)
    return [row * RATE for row in rows]  # comprehension
"""
code = compile(SOURCE, "handle.py", "exec").co_consts[0]
found = {}
for number, line in enumerate(SOURCE.split("\n"), 1):
    if "# " in line:
        names = LineNames(code, number)
        own = names.locals & {"order", "rows", "other"}
        found[line.partition("# ")[2]] = sorted({*own, *map(".".join, names.globals)})
print(json.dumps(found))
