"""Plain functions from a snapshot to frozen results."""
