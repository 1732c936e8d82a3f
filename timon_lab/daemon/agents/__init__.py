"""Saved agents and their docs."""
