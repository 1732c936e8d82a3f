"""Plugins: their host, and what their `ctx` may do."""
