"""Which impl a trait bound selects."""
