"""The facts of one function."""
