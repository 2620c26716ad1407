"""Source text: its lines, its encodings, and how positions move when it is edited."""
