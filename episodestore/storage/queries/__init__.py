"""Statements that only read, each module for the features that it names."""
