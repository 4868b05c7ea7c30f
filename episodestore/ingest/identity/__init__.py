"""What is new: which session a conversation is, and which of its messages the file lacks."""
