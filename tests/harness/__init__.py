"""What tests use to drive the real server: a client, and the markers of the fixtures."""
