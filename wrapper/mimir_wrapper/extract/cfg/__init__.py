"""Conditional compilation."""
