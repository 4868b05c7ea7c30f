"""Adapters for other frameworks. Each is an extra, and imports its framework only when used."""
