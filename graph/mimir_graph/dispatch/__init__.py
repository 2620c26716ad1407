"""From the obligations of sites to the functions that they can run.

In: each site's obligation, and the declarations. Out: a `Dispatched`, with the links of each site and the graph of
instances that reach walks. Read `collector.py` first; `dispatcher.py` runs the steps in order.
"""
