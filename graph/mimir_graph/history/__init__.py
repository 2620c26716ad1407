"""Facts that outlive the cache: the lake of commits, graph packages, and the difference of two snapshots."""
