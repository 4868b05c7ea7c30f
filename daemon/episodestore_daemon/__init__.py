"""The folder watcher. It is internal: users reach it through `episode-store watch`."""
