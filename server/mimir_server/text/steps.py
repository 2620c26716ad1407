"""A witness path in words, for diagnostics and SARIF."""

from collections.abc import Iterator
from itertools import pairwise

from mimir_server.text.documents import Json


def steps(witness: list[Json]) -> Iterator[tuple[Json, str]]:
    """The site of each hop, and what happens there."""
    for before, hop in pairwise(witness):
        site = hop["site"]
        yield site, f"{before['name']} → {hop['name']} ({site['via']}{'' if site['evidenced'] else ', possible'})"
