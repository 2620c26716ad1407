"""Drives cargo and the extraction workers. `mimir_wrapper.indexer` is its public face."""
