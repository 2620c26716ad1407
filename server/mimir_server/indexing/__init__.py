"""Keeping a snapshot of each Cargo workspace up to date."""
