"""The processes that run extraction."""
