"""Runs cargo, reads what the compiler writes, and stores it as facts."""
