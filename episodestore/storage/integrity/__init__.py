"""Copy the file, and find and mend what a shell or a bad disk has done to it."""
