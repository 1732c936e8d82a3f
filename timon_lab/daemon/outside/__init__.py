"""Dealing with the outside: calls to it, and text that comes from it."""
