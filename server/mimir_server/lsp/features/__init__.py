"""The handlers of LSP methods. `lsp.server.HANDLERS` says which handles what."""
