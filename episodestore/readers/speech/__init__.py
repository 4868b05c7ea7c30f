"""The layouts of meetings and recordings. Each finds who said what, and how far in."""
