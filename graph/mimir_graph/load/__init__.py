"""From fact files to the tables of a snapshot."""
