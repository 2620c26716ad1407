"""The handlers of LSP methods.

In come the session and a message's parameters as plain JSON; out goes the result, or a Future of it. Read `hover.py`
first. `custom.py` hands every question to `mimir_server.requests`.
"""
