"""Routines and triggers: work that starts on a schedule, a webhook or an event."""
