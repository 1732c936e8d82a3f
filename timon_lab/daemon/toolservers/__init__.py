"""The MCP servers that users attach to agents."""
