"""Writing the fact files."""
