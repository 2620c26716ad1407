"""Traces beside callgrind, and beside a plain run."""
