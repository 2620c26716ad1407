"""The fact format: all that the graph may import from the wrapper."""
