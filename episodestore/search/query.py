"""Read a query: the time that it names, its terms and its vector."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from episodestore.basics.times import minute
from episodestore.config.settings import Settings
from episodestore.embedding.spec import ModelSpec
from episodestore.search.options import Options
from episodestore.search.terms import MOST_CHARACTERS, Term, terms_of
from episodestore.text.periods import Period, TimeReading, find_time

if TYPE_CHECKING:
    from episodestore.embedding.embedder import Embedder
    from episodestore.embedding.vectors import Vector


Result = TypeVar("Result")


def aside(work: Callable[[], Result]) -> Future[Result]:
    return _threads_of(os.getpid()).submit(work)


@cache
def _threads_of(process: int) -> ThreadPoolExecutor:
    """Kept, since starting one takes a millisecond. They do not survive a fork."""
    return ThreadPoolExecutor()


class QueryVector:
    """A query's vector, made on another thread while the search gets on with the words."""

    def __init__(self, spec: ModelSpec, embed: "Callable[[], Vector]") -> None:
        from episodestore.embedding.vectors import to_bits, to_int8  # these need numpy

        def in_both_forms() -> tuple[bytes, bytes]:
            floats = embed()
            return to_int8(floats), to_bits(floats)

        self.spec = spec
        self._forms = aside(in_both_forms)

    def int8(self) -> bytes:
        return self._forms.result()[0]

    def bits(self) -> bytes:
        return self._forms.result()[1]


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[Term]
    vector: QueryVector | None
    time: TimeReading | None
    embedder: "Embedder | None" = None
    # The user's own words that misspelt or cut-off ones were taken for.
    corrections: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def is_only_about_time(self) -> bool:
        return bool(self.time and self.time.only_time)

    @property
    def is_broad(self) -> bool:
        """Whether it names a time, and a subject that any time could have."""
        return bool(self.time and self.time.is_broad)

    def meaning(self, text: str) -> "Query":
        """The same query, with the vector of another wording."""
        if not (embedder := self.embedder):
            return self
        return replace(self, vector=QueryVector(embedder.spec, lambda: embedder.embed_query(text)))

    def notes(self, zone: tzinfo) -> list[str]:
        """What was read into it, in words."""
        notes = [_understood(self.time, zone)] if self.time else []
        for typed, meant in self.corrections.items():
            choices = '" or "'.join(meant)
            notes.append(f'Took "{typed}" for "{choices}".')
        return notes


def read_query(
    text: str, options: Options, settings: Settings, load_model: "Callable[[], Embedder | None]"
) -> Query:
    text = text.strip()[:MOST_CHARACTERS]
    time = find_time(text, options.now, settings.store.zone, settings.ingest.day_first)
    if not text or (time and time.only_time):
        return Query(text, [], None, time)
    embedder = None if options.mode == "keyword" else load_model()
    query = Query(text, [], None, time, embedder).meaning(text)
    return replace(query, terms=terms_of(time.subject if time else text))


def _understood(time: TimeReading, zone: tzinfo) -> str:
    if isinstance(time.when, Period):
        meaning = f"{minute(time.when.start, zone)} up to {minute(time.when.end, zone)}"
    else:
        first, last = sorted([abs(time.when.first), abs(time.when.last)])
        which = f"session {first}" if first == last else f"sessions {first} to {last}"
        meaning = f"{which}, counted from the {'newest' if time.when.first < 0 else 'oldest'}"
    return f'Understood "{time.phrase}" as {meaning}.'
