"""What a run of the workspace's tests or program really calls.

In come a cargo command and the index; out go the calls between functions, with their counts, and samples of
arguments. Read `tracing.py` first, and then `runtime/counts.rs`.
"""
