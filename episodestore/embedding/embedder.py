"""What the store asks of a model, wherever that runs."""

from collections.abc import Sequence
from typing import Protocol

from episodestore.embedding.spec import ModelSpec
from episodestore.embedding.vectors import Vector
from episodestore.embedding.word_vectors import WordVectors


class Embedder(Protocol):
    """It gives unit vectors, or raises `ModelError`."""

    spec: ModelSpec

    def embed_query(self, text: str) -> Vector: ...

    def embed_passages(
        self, passages: Sequence[tuple[str, int]], threads: int
    ) -> list[list[Vector]]:
        """For each (text, most windows), a vector for each window of the text."""

    @property
    def word_vectors(self) -> WordVectors | None:
        """Only a local model has a vocabulary to make them from."""
