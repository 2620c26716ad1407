"""Benchmarks of Mímir on real workspaces. Run each as `python -m bench.NAME` from the root of the repository."""
