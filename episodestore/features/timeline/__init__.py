"""Sessions and their episodes over time: as an outline, and as one self-contained page."""
