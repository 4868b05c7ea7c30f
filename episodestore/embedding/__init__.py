"""Text in, vectors out. Nothing here knows of SQL."""
