"""Which episodes on a shelf may pass a search's filters. SQL has the last word on each."""

from collections.abc import Iterator
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from episodestore.search.packed.shelf import Shelf
from episodestore.search.scope import Scope
from episodestore.search.statement import Statement
from episodestore.storage.packs import facets

Mask = NDArray[np.bool_]

PLAIN = ("project", "kind", "format", "sentiment")
IN_ANY_CASE = ("speaker", "mentions")
ONE_OF = {"reach_projects": "project", "reach_kinds": "kind"}
BY_SESSION = {"session_id", "named_sessions"}


def narrowed(db: apsw.Connection, shelf: Shelf, scope: Scope, mask: Mask | None) -> Mask | None:
    """None stands for all."""
    for each in _masks(db, shelf, scope):
        mask = each if mask is None else mask & each
    return mask


def _masks(db: apsw.Connection, shelf: Shelf, scope: Scope) -> Iterator[Mask]:
    def marking(places: list[Any]) -> Mask:
        mask = np.zeros(len(shelf.keys), bool)
        for each in places:
            mask[each] = True
        return mask

    def having(*any_of: str) -> Mask:
        return marking([shelf.postings(db, facet)[0] for facet in any_of])

    if BY_SESSION.intersection(scope.filters):  # an index leads to their few episodes
        rows = Statement(scope.keys, scope.values).rows(db)
        yield marking([shelf.places_of([key for (key,) in rows])])
        return
    for name in scope.filters:
        wanted = scope.value_of(name)
        if name in PLAIN:
            yield having(facets.facet(name, wanted))
        elif name in IN_ANY_CASE:
            yield having(facets.in_any_case(name, wanted))
        elif name in ONE_OF:
            yield having(*(facets.facet(ONE_OF[name], each) for each in wanted))
        elif name == "since":
            yield (shelf.latest_at >= wanted) & (shelf.earliest_at < scope.value_of("until"))
        elif name == "metadata":
            for test in wanted:
                equals = [facets.of_metadata(test["key"], each) for each in test["operands"]]
                if test["operator"] not in ("$eq", "$in", "$ne") or None in equals:
                    yield having(facets.facet("metadata key", test["key"])) | (
                        test["operator"] == "$ne"
                    )
                else:
                    yield having(*filter(None, equals)) ^ (test["operator"] == "$ne")
