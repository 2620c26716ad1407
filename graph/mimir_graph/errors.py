"""Questions that cannot be answered as asked. Each error's text is a sentence for the user."""

from mimir_graph.results import Symbol


class BadQuestion(Exception):
    pass


class UnknownSymbol(BadQuestion):
    def __init__(self, text: str, near: tuple[str, ...]) -> None:
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        super().__init__(f"Nothing in the index is called {text}.{hint}")
        self.text, self.near = text, near


class AmbiguousSymbol(BadQuestion):
    """`candidates` maps a spelling that `find` takes to the one symbol that it means."""

    def __init__(self, text: str, candidates: dict[str, Symbol], total: int) -> None:
        super().__init__(f"{text} could mean {total} things. Give a longer path, or file:line.")
        self.text, self.candidates, self.total = text, candidates, total
