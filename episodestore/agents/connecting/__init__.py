"""Put this memory into an agent's own configuration, and take it out again."""
