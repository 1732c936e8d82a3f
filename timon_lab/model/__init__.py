"""The records and errors that cross the wire."""
