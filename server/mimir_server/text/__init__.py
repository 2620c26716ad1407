"""Source text: its lines, its encodings, and how positions move when it is edited.

In come a position in the text that was compiled and the text as it is now; out goes the position that the client should
see, and the other way round. Read `documents.py` first.
"""
