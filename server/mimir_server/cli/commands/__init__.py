"""The subcommands that are not questions, one module for each.

In come parsed arguments; out go printed text and an exit status. Read `doctor.py` first.
"""
