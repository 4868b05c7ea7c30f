"""The folder watcher."""
