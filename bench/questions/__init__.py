"""The questions about the whole graph, against the compiler, real runs and the clock."""
