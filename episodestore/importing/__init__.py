"""From files to stored turns: where the readers and the storage meet."""
