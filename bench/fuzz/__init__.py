"""Gives the parsers of MIR, types and items damaged copies of what rustc really prints."""
