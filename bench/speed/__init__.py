"""Mímir's speed and memory, beside rust-analyzer and plain `cargo check`."""
