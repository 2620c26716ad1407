"""The two front ends: the language server in `lsp`, and the command line in `cli`.

In come LSP messages or arguments; out go answers. Both get snapshots from `indexing`, and ask the questions of
`requests`. Read `requests/reach.py` first, then `lsp/server.py`.
"""
