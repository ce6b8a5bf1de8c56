"""Passes one line 100,000 times a second, or as often as it can. Each turn is 500 passes."""

from witness import run

ROW = {f"column{number}": "v" * 40 for number in range(3)}


def handle(row, body):
    return len(row) + len(body)  # mark: probe


def turn():
    for _ in range(500):
        handle(ROW, "x" * 3000)


run(turn, period=0.005)
