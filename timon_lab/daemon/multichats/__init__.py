"""Saved sets of agents that are asked side by side."""
