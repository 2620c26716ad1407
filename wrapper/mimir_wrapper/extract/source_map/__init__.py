"""Where things stand in the source."""
