"""Functions of text alone. Nothing here knows of SQL or of formats."""
