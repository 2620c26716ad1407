"""Indexes much-used published crates, one at a time, and reports all that Mímir loses or gets wrong on them."""
