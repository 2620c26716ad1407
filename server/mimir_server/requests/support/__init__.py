"""What the questions share.

In come a request's parameters and the graph's results; out go the symbols that it is about, and LSP values. Read
`declaration.py` first, then `view.py`.
"""
