"""The Python clients. `discovery` and `transport` are light enough for the CLI; the rest loads pydantic."""
