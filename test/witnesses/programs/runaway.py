"""Recurses without end, catches the RecursionError, and goes on with other work."""

from witness import run


def forever(depth):
    return forever(depth + 1)  # mark: forever


def turn():
    try:
        forever(0)
    except RecursionError:
        survived = True
    return survived  # mark: probe


run(turn)
