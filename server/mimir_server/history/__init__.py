"""Commits: finding them with git, indexing them away from the user's checkout, and keeping them in the lake."""
