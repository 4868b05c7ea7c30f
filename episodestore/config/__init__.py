"""The settings: what there are, and where their values come from."""
