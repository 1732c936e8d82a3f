"""The `timon` command. Its start loads no pydantic, Tornado or MCP."""
