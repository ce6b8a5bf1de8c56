"""A module of the application that has a standard one's name."""

print("token.py ran")
