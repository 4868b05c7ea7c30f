"""Where conversations come from: offered files, agents' transcripts and watched folders."""
