"""Runs cargo, reads what the compiler writes, and stores it as facts.

In comes a Cargo workspace; out goes a dump, which is a folder of Arrow files for each compiled unit. Read `indexer.py`
first: it is the only public module. `driver` runs cargo behind `shim.py`, `compiler` parses what rustc prints, and
`extract` turns that into the format that `facts` defines.
"""
