"""From parsed compiler output to the fact files of one unit."""
