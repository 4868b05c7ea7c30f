"""Memory for agents: hooks, checkpoints, context for a prompt, the MCP server and its set-up."""

from episodestore.ingest.capture import catch_up, hook_faults

__all__ = ["catch_up", "hook_faults"]
