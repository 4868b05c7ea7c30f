"""A query, once it has been read."""

from dataclasses import dataclass

from episodestore.embedding.spec import ModelSpec
from episodestore.periods import TimeReading
from episodestore.search.weighing import WeighedTerm


@dataclass(frozen=True)
class QueryVector:
    spec: ModelSpec
    int8: bytes
    bits: bytes


@dataclass(frozen=True)
class Query:
    terms: list[WeighedTerm]  # those that the user's episodes hold
    vector: QueryVector | None
    time: TimeReading | None
