"""What can be known of a Cargo workspace before anything is compiled.

In come a folder and the user's `Options`; out go the workspace's root, cargo's settings, the toolchain, and the members
with their targets. Read `project.py` first.
"""
