"""The language server. Only this package imports pygls and lsprotocol, which take half a second to load.

In come a client's messages; out go replies and notifications. Read `server.py` first: it says which function of
`features` handles which method.
"""
