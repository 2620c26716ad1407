"""Checks test selection against seeded changes, and dead code against the compiler."""
