"""Pipelines, which open tasks together, and workflows, which run a graph of nodes."""
