"""The Jupyter Server extension: it finds out who is calling, and hands the call to the daemon."""
