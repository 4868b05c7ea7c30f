"""A search's filters, as conditions on points. They mean what `search/sql/filters.sql` means."""

from collections.abc import Iterator, Mapping
from typing import Any

from qdrant_client import models

from episodestore.errors import InvalidInputError
from episodestore.qdrant.points import metadata_tags
from episodestore.search.metadata_filter import KeyTest

# Qdrant takes the ends of a range as floats, which are exact only this far.
FARTHEST_MS = 1 << 53


def scope_of(user_id: str, filters: Mapping[str, Any]) -> models.Filter:
    return models.Filter(must=[equals("user_id", user_id), *_conditions(filters)])


def narrowed(scope: models.Filter, *conditions: models.Condition) -> models.Filter:
    return models.Filter(must=[*(scope.must if isinstance(scope.must, list) else []), *conditions])


def equals(field: str, value: str) -> models.FieldCondition:
    """On a list, any one item may be equal."""
    return models.FieldCondition(key=field, match=models.MatchValue(value=value))


def in_sessions(session_ids: list[str]) -> models.FieldCondition:
    return models.FieldCondition(key="session_id", match=models.MatchAny(any=session_ids))


def within(field: str, since: int, until: int) -> models.FieldCondition:
    bounds = models.Range(gte=max(since, -FARTHEST_MS), lt=min(until, FARTHEST_MS))
    return models.FieldCondition(key=field, range=bounds)


def _conditions(filters: Mapping[str, Any]) -> Iterator[models.Condition]:
    for name, value in filters.items():
        match name:
            case "project" | "session_id" | "sentiment" | "kind" | "format":
                yield equals(name, value)
            case "exclude_session":
                yield models.Filter(must_not=[equals("session_id", value)])
            case "speaker":
                yield equals("speakers", value.lower())
            case "mentions":
                yield equals("mentions", value.lower())
            case "metadata":
                yield from map(_passing, value)
            case "since":
                yield within("turn_times", value, filters["until"])
            case _:  # passing over a filter would widen the search
                assert name == "until", name


def _passing(test: KeyTest) -> models.Condition:
    if test["operator"] not in ("$eq", "$ne", "$in"):
        raise InvalidInputError(
            f"the Qdrant mirror cannot filter by {test['operator']}, since it holds only digests "
            "of metadata: use $eq, $ne or $in, or search the file"
        )
    tags = [tag for each in test["operands"] for tag in metadata_tags({test["key"]: each})]
    is_any = models.FieldCondition(key="metadata", match=models.MatchAny(any=tags))
    return models.Filter(must_not=[is_any]) if test["operator"] == "$ne" else is_any
