"""Embed with a model that the store does not run: a caller's own, or one behind an endpoint."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Literal

import numpy as np

from episodestore.embedding.custom import EmbeddingModel
from episodestore.embedding.spec import ModelSpec
from episodestore.embedding.vectors import Vector, direction
from episodestore.errors import ModelError

BYTES_A_TOKEN = 4  # an estimate, since the model's tokenizer is out of reach
MOST_DIMENSIONS = 8192  # sqlite-vec's limit


class OutsideEmbedder:
    word_vectors = None

    def __init__(
        self,
        spec: ModelSpec,
        model: EmbeddingModel,
        batch_size: int,
        dimensions: int | None,
        on_failure: Callable[[ModelError], None],
    ) -> None:
        """`dimensions` are those of the vectors that these will stand beside."""
        self.spec = spec
        self._model = model
        self._batch_size = batch_size
        self._dimensions = dimensions
        self._on_failure = on_failure

    def embed_query(self, text: str) -> Vector:
        return self._embed([self.spec.query_prefix + self._windows(text, 1)[0]], "query")[0]

    def embed_passages(
        self, passages: Sequence[tuple[str, int]], threads: int
    ) -> list[list[Vector]]:
        windows = [self._windows(*passage) for passage in passages]
        texts = [self.spec.passage_prefix + text for own in windows for text in own]
        vectors = (
            vector
            for at in range(0, len(texts), self._batch_size)
            for vector in self._embed(texts[at : at + self._batch_size], "passage")
        )
        return [list(islice(vectors, len(own))) for own in windows]

    def _windows(self, text: str, most: int) -> list[str]:
        """Each ends at a space, if its second half has one."""
        size = self.spec.window_tokens * BYTES_A_TOKEN
        windows: list[str] = []
        while (text := text.lstrip()) and len(windows) < most:
            window = text[:size].encode(errors="replace")[:size].decode(errors="ignore")
            if window != text and (space := window.rfind(" ", len(window) // 2)) > 0:
                window = window[:space]
            windows.append(window)
            text = text[len(window) :]
        return windows or ["."]  # endpoints refuse an empty text

    def _embed(self, texts: list[str], kind: Literal["query", "passage"]) -> list[Vector]:
        try:
            rows = [np.fromiter(row, np.float32) for row in self._model.embed(list(texts), kind)]
            self._check(rows, len(texts))
            return [direction(row, text) for row, text in zip(rows, texts, strict=True)]
        except Exception as error:  # a caller's model may raise anything
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            failure = ModelError(f"the model {self.spec.model} failed: {cause}")
            self._on_failure(failure)
            raise failure from error

    def _check(self, rows: list[Vector], count: int) -> None:
        if len(rows) != count:
            raise ModelError(f"it gave {len(rows)} vectors for {count} texts")
        for size in map(len, rows):
            if not 0 < size <= MOST_DIMENSIONS:
                raise ModelError(f"it gave {size} dimensions, and 1 to {MOST_DIMENSIONS} fit")
            self._dimensions = self._dimensions or size
            if size != self._dimensions:
                raise ModelError(f"it gave {size} dimensions, and earlier {self._dimensions}")
