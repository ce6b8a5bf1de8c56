"""Turns the service's values into text, within bounds, without running the service's code."""
