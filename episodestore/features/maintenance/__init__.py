"""Care of the file: check it, repair it, back it up, and move it to another model."""
