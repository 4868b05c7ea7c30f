"""The options of a search: as callers give them, and as checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self, TypedDict, get_args

from episodestore.basics import arguments, times
from episodestore.basics.reach import KINDS, SourceKind
from episodestore.basics.times import TimeLike
from episodestore.config.settings import Settings
from episodestore.errors import InvalidInputError, unknown_name
from episodestore.records import Sentiment
from episodestore.search import metadata_filter
from episodestore.text.periods import parse_period

Mode = Literal["hybrid", "vector", "keyword"]


class Filters(TypedDict, total=False):
    """The named keywords of the listings. None is the same as leaving one out."""

    since: TimeLike | None
    until: TimeLike | None
    project: str | None
    session_id: str | None
    exclude_session: str | None
    speaker: str | None
    metadata: Mapping[str, Any] | None
    sentiment: Sentiment | None
    mentions: str | None
    kind: SourceKind | None
    format: str | None
    now: TimeLike | None


class SearchOptions(Filters, total=False):
    """The named keywords of `search` and `retrieve`: the filters, and these."""

    min_score: float | None
    mode: Mode | None
    rerank: bool | None
    fold_duplicates: bool | None
    prefer_project: str | None


TEXT_FILTERS = ("project", "session_id", "exclude_session", "speaker", "mentions", "format")


@dataclass(frozen=True)
class Options:
    top_k: int
    recency_weight: float
    min_score: float
    mode: Mode
    now: datetime
    rerank: bool
    fold_duplicates: bool
    prefer_project: str | None
    # The values of the filters in use, by the names that `sql/filters.sql` gives them.
    filters: dict[str, Any]

    @classmethod
    def checked(
        cls, settings: Settings, recency_weight: object, top_k: object, options: Mapping[str, Any]
    ) -> Self:
        given = _given(options, "search option", SearchOptions.__annotations__)
        if recency_weight is None:
            recency_weight = settings.search.recency_weight
        now = _now(given, settings)
        mode = arguments.one_of(given.get("mode", "hybrid"), "mode", get_args(Mode))
        if mode == "hybrid" and not settings.search.vector_weight:
            mode = "keyword"
        elif mode == "hybrid" and not settings.search.keyword_weight:
            mode = "vector"
        return cls(
            top_k=arguments.whole_number(top_k, "top_k"),
            recency_weight=arguments.fraction(recency_weight, "recency_weight"),
            min_score=arguments.fraction(given.get("min_score", 0), "min_score"),
            mode=mode,
            now=now,
            rerank=arguments.flag(given.get("rerank", False), "rerank"),
            fold_duplicates=arguments.flag(given.get("fold_duplicates", False), "fold_duplicates"),
            prefer_project=arguments.optional_text(given.get("prefer_project"), "prefer_project"),
            filters=_filters(given, now, settings),
        )


def checked_filters(settings: Settings, filters: Mapping[str, Any]) -> dict[str, Any]:
    """As `Options.filters`, for a listing."""
    given = _given(filters, "filter", Filters.__annotations__)
    return _filters(given, _now(given, settings), settings)


def _given(keywords: Mapping[str, Any], noun: str, known: Mapping[str, Any]) -> dict[str, Any]:
    for name in keywords.keys() - known.keys():
        raise unknown_name(noun, name, known)
    return {name: value for name, value in keywords.items() if value is not None}


def _now(given: Mapping[str, Any], settings: Settings) -> datetime:
    return times.parse_time(given.get("now", times.now()), settings.store.zone, "now")


def _filters(given: Mapping[str, Any], now: datetime, settings: Settings) -> dict[str, Any]:
    filters: dict[str, Any] = {
        name: arguments.text(given[name], name) for name in TEXT_FILTERS if name in given
    }
    if "sentiment" in given:
        filters["sentiment"] = arguments.one_of(
            given["sentiment"], "sentiment", get_args(Sentiment)
        )
    if "kind" in given:
        filters["kind"] = arguments.one_of(given["kind"], "kind", KINDS)
    if metadata := metadata_filter.tests_of(given.get("metadata")):
        filters["metadata"] = metadata
    since, until = read_bounds(given.get("since"), given.get("until"), now, settings)
    if since is not None or until is not None:
        filters["since"] = -times.FOREVER_MS if since is None else since
        filters["until"] = times.FOREVER_MS if until is None else until
    return filters


def read_bounds(
    since: object, until: object, now: datetime, settings: Settings
) -> tuple[int | None, int | None]:
    """In milliseconds. A phrase counts from its period's start, and up to its period's end."""
    return (
        None if since is None else times.to_ms(_span_of(since, "since", now, settings)[0]),
        None if until is None else times.to_ms(_span_of(until, "until", now, settings)[1]),
    )


def _span_of(
    value: object, name: str, now: datetime, settings: Settings
) -> tuple[datetime, datetime]:
    if not isinstance(value, str):
        instant = times.parse_time(value, settings.store.zone, name)
        return instant, instant
    try:
        period = parse_period(value, now, settings.store.zone, settings.ingest.day_first)
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: {error}") from None
    return period.start, period.end
