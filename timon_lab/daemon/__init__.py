"""The product's rules. Nothing here knows Tornado, Click, an MCP server or a widget."""
