"""Facts as a graph, and the questions that it answers."""
