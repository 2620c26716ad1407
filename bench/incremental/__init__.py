"""Whether an index that has lived through seeded edits of a real workspace equals a clean one."""
