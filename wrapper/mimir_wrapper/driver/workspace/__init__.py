"""What a Cargo workspace is, before anything is compiled."""
