"""A unit's declarations, with a note of which ones dispatch has looked up. A change to the others changes no link."""

from collections.abc import Iterable

from mimir_wrapper.facts import decls
from mimir_wrapper.facts.decls import Record
from mimir_wrapper.traits.catalog import SymbolTable


class Consulted:
    def __init__(self, table: SymbolTable) -> None:
        self.crate, self._table = table.crate, table
        self._asked = {decls.CRATE_KEY}  # those that were absent too

    def get(self, key: str) -> Record | None:
        self._asked.add(key)
        return self._table.get(key)

    def impl_indexes(self) -> Iterable[str]:
        return self._table.impl_indexes()

    def renew(self, table: SymbolTable) -> bool:
        """Take the unit's new declarations, if they would have given every answer so far."""
        old, self._table = self._table, table
        same_traits = set(old.impl_indexes()) == set(table.impl_indexes())
        return same_traits and all(old.text(key) == table.text(key) for key in self._asked)
