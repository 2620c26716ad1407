"""How much of a root's reach the compiler's own monomorphic code rules out, and what dispatch costs."""
