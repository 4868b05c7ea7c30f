"""Finding where each message begins in a chat that was saved as text."""
