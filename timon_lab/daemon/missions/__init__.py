"""Conversations with agents: their processes, records, cards and permissions."""
