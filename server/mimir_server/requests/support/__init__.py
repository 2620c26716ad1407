"""What all questions share: finding the subject, and turning the graph's results into LSP values."""
