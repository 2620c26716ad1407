"""Facts as a graph, and the queries that it answers.

In comes a dump; out go a `Snapshot` and frozen results. Read `snapshot.py` first. `load` builds one, `dispatch` finds
the targets of indirect calls, `call_graph.py` joins them to the direct ones, and `queries` asks.
"""
