"""The language server.

In come a client's messages; out go replies and notifications. Read `server.py` first: it says which function of
`features` handles which method.
"""
