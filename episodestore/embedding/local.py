"""Embed with a model that runs in this process. The same text always gets the same vector."""

import logging
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from episodestore.embedding import vocabulary
from episodestore.embedding.loading import load_model
from episodestore.embedding.spec import ModelSpec
from episodestore.embedding.vectors import Vector, direction
from episodestore.embedding.word_vectors import WordVectors

log = logging.getLogger(__name__)

# Spares the tokenizer megabytes of text that no window would reach.
MOST_CHARACTERS_A_TOKEN = 16
MOST_WORDS = 30_000
WORDS_AT_ONCE = 128


class LocalEmbedder:
    def __init__(self, spec: ModelSpec, cache_dir: Path) -> None:
        self.spec = spec
        self._cache_dir = cache_dir
        self._model = load_model(spec.model, cache_dir)
        backend: Any = self._model.model
        self._tokenizer = backend.tokenizer
        self._window = min(spec.window_tokens, self._tokenizer.truncation["max_length"])
        self._tokenizer.enable_truncation(self._window)
        # Each word makes a token or more, so the tokenizer can be spared those after so many.
        self._enough_words = re.compile(rf"(?:\W*+\w[^ \n]*+){{{self._window}}}")

    def embed_query(self, text: str) -> Vector:
        return self.embed_window(self.spec.query_prefix + text, is_query=True)

    def embed_passages(
        self, passages: Sequence[tuple[str, int]], threads: int
    ) -> list[list[Vector]]:
        threads = min(threads or _usable_cores(), len(passages))
        if threads <= 1:
            return [self._embed_passage(passage) for passage in passages]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(self._embed_passage, passages))

    def embed_window(self, text: str, *, is_query: bool = False) -> Vector:
        embed = self._model.query_embed if is_query else self._model.embed  # Jina v3's differ
        opening = text[: self._window * MOST_CHARACTERS_A_TOKEN]
        enough = self._enough_words.match(opening)
        # One text a call: a quantised model's output depends on the rest of its batch.
        (vector,) = embed([enough[0] if enough else opening])
        return direction(vector.astype(np.float32), text)

    @cached_property
    def word_vectors(self) -> WordVectors:
        """Made once for each model, which takes some seconds."""
        path = vocabulary.path_of(self.spec.model, self._cache_dir)
        if table := WordVectors.read(path):
            return table
        log.info("Preparing the vocabulary of %s", self.spec.model)
        numbered = self._tokenizer.get_vocab()
        # Tokenizers number their commonest tokens first, and some mark a word's start.
        tokens = (token.lstrip("▁Ġ").lower() for token in sorted(numbered, key=numbered.get))
        words = list(dict.fromkeys(word for word in tokens if len(word) > 1 and word.isalpha()))
        table = WordVectors.made(words[:MOST_WORDS], self._embed_words)
        table.write(path)
        return table

    def _embed_words(self, words: Sequence[str]) -> Vector:
        batches = [words[at : at + WORDS_AT_ONCE] for at in range(0, len(words), WORDS_AT_ONCE)]
        with ThreadPoolExecutor(_usable_cores()) as pool:
            embedded = pool.map(lambda batch: list(self._model.embed(batch)), batches)
            return np.nan_to_num(np.array([row for rows in embedded for row in rows], np.float32))

    def _embed_passage(self, passage: tuple[str, int]) -> list[Vector]:
        prefix = self.spec.passage_prefix
        return [self.embed_window(prefix + window) for window in self._windows(*passage)]

    def _windows(self, text: str, most: int) -> list[str]:
        if most == 1 or len(text) < self._window:
            return [text]
        first = self._tokenizer.encode(text[: most * self._window * MOST_CHARACTERS_A_TOKEN])
        if not first.overflowing:
            return [text]
        windows = []
        for encoding in [first, *first.overflowing][:most]:
            spans = [(start, end) for start, end in encoding.offsets if end > start]
            if spans:
                windows.append(text[spans[0][0] : spans[-1][1]])
        return windows or [text]


@lru_cache(maxsize=2)
def shared_embedder(spec: ModelSpec, cache_dir: Path) -> LocalEmbedder:
    """Stores in one process share a loaded model: it has no state, and is slow to load."""
    return LocalEmbedder(spec, cache_dir)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
