"""The MCP server. Everything in here needs the `mcp` extra."""
