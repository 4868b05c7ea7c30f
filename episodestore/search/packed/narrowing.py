"""Which episodes on a shelf may pass a search's filters. SQL has the last word on each."""

from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from episodestore.search.metadata_filter import KeyTest
from episodestore.search.packed.shelf import Mask, Places, Shelf
from episodestore.search.scope import Scope
from episodestore.search.statement import Statement
from episodestore.storage.packs import facets

IN_ANY_CASE = ("speaker", "mentions")
ONE_OF = {"reach_projects": "project", "reach_kinds": "kind"}
BY_SESSION = {"session_id", "named_sessions"}
LARGEST_EXACT = 2**53  # beyond it, two integers may be one float
COMPARISONS = {"$gt": np.greater, "$gte": np.greater_equal, "$lt": np.less, "$lte": np.less_equal}


class Narrowing:
    def __init__(self, db: apsw.Connection, shelf: Shelf, scope: Scope, mask: Mask | None) -> None:
        self._db, self._shelf = db, shelf
        self.mask = mask  # None stands for all
        self.is_rough = False  # so many that fail may get through that they crowd others out
        if BY_SESSION.intersection(scope.filters):  # an index leads to their few episodes
            rows = Statement(scope.keys, scope.values).rows(db)
            self._keep(self._shelf.marking(shelf.places_of([key for (key,) in rows])))
        else:
            for name in scope.filters:
                self._apply(scope, name)

    def _apply(self, scope: Scope, name: str) -> None:
        wanted = scope.value_of(name)
        if name in facets.PLAIN:
            self._keep(self._having(facets.facet(name, wanted)))
        elif name in IN_ANY_CASE:
            self._keep(self._having(facets.in_any_case(name, wanted)))
        elif name in ONE_OF:
            self._keep(self._having(*(facets.facet(ONE_OF[name], each) for each in wanted)))
        elif name == "since":
            self._apply_period(wanted, scope.value_of("until"))
        elif name == "metadata":
            for test in wanted:
                self._apply_test(test)
        else:
            self.is_rough = True

    def _apply_period(self, since: int, until: int) -> None:
        earliest, latest = self._shelf.earliest_at, self._shelf.latest_at
        self._keep((latest >= since) & (earliest < until))
        # One that spans the period may have no turn in it.
        self.is_rough |= bool(((earliest < since) & (latest >= until)).any())

    def _apply_test(self, test: KeyTest) -> None:
        key, operator, operands = test["key"], test["operator"], test["operands"]
        if operator in ("$eq", "$in", "$ne"):
            equal = self._having(*(facets.of_value("value", key, each) for each in operands))
            self._keep(~equal if operator == "$ne" else equal)
        elif operator in COMPARISONS and (bound := facets.as_number(operands[0])) is not None:
            places, numbers = self._spelt(facets.of_number(key), "<f8")
            passes = COMPARISONS[operator](numbers, bound)
            if abs(bound) >= LARGEST_EXACT:
                passes, self.is_rough = passes | (numbers == bound), True
            self._keep(self._shelf.marking(places[passes]))
        elif operator in COMPARISONS:
            places, openings = self._spelt(facets.of_text(key), f"S{facets.OPENING_BYTES}")
            limit = np.array(facets.opening(operands[0]))
            ties = openings == limit
            self.is_rough |= bool(ties.any())
            self._keep(self._shelf.marking(places[COMPARISONS[operator](openings, limit) | ties]))
        else:  # an item of a list, or a part of a text
            texts = self._having(facets.of_text(key)[0])
            self.is_rough |= bool(texts.any())
            self._keep(texts | self._having(facets.of_value("item", key, operands[0])))

    def _spelt(self, bytes_of_value: list[str], dtype: str) -> tuple[Places, NDArray[Any]]:
        """The episodes that have such a value, and each one's."""
        parts = [self._shelf.postings(self._db, each) for each in bytes_of_value]
        return parts[0][0], np.column_stack([part for _, part in parts]).view(dtype)[:, 0]

    def _keep(self, mask: Mask) -> None:
        self.mask = mask if self.mask is None else self.mask & mask

    def _having(self, *any_of: str) -> Mask:
        return self._shelf.marking(*(self._shelf.postings(self._db, facet)[0] for facet in any_of))
