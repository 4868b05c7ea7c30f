"""A query, once it has been read."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from episodestore.embedding.spec import ModelSpec
from episodestore.search.weighing import WeighedTerm
from episodestore.text.periods import TimeReading

if TYPE_CHECKING:
    from episodestore.embedding.vectors import Vector


class QueryVector:
    """A query's vector, made on another thread while the search gets on with the words."""

    def __init__(self, spec: ModelSpec, embed: "Callable[[], Vector]") -> None:
        from episodestore.embedding.vectors import to_bits, to_int8  # these need numpy

        def in_both_forms() -> tuple[bytes, bytes]:
            floats = embed()
            return to_int8(floats), to_bits(floats)

        self.spec = spec
        helper = ThreadPoolExecutor(1)  # a lasting pool would not survive a fork
        self._forms = helper.submit(in_both_forms)
        helper.shutdown(wait=False)

    def int8(self) -> bytes:
        return self._forms.result()[0]

    def bits(self) -> bytes:
        return self._forms.result()[1]


@dataclass(frozen=True)
class Query:
    terms: list[WeighedTerm]  # those that the user's episodes hold
    vector: QueryVector | None
    time: TimeReading | None
