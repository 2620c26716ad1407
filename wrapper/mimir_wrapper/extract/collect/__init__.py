"""The definitions and declarations of crates."""
