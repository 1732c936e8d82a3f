"""Agents working on notebooks, be they open in a browser or only files."""
