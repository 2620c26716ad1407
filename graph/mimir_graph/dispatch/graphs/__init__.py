"""What is read from the goals that the collector found: the links of each site, and the graph of instances.

Both start from `evidence.py`.
"""
