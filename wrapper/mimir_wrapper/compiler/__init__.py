"""Compiler text, parsed into typed values. Whatever differs between compiler versions lives here."""
