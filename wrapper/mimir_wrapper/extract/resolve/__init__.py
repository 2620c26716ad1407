"""Name resolution: what a path or a type means.

In come paths and types as they are written in source or printed in MIR; out go monikers, and terms that name
declarations. Read `names.py` first. `pretty.py` goes the other way, from terms to text.
"""
