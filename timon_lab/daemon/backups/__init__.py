"""Backups of a home, their restoring, and how long things are kept."""
