"""What every noun builds on: operations, callers, events, processes and time."""
