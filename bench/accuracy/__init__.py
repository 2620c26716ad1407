"""Mímir's answers against the calls that really ran."""
