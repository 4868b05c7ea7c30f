"""Find and mend what a shell or a bad disk has done to the file."""
