"""Memory for agents: the hook, the MCP server, and the writing of agents' configuration."""
