"""Statements that only read: for exports, timelines, summaries, the feed and the operator."""
