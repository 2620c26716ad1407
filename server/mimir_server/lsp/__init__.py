"""The language server. Only this package imports pygls and lsprotocol, which take half a second to load."""
