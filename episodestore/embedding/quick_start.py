"""Embed queries with the default model in a process that has not imported fastembed.

That import takes longer than all the rest of a command's search, and makes a hook's model late.
The vector is the one that fastembed gives, and all that is stored is still embedded by it.
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from episodestore.embedding import loading, vocabulary
from episodestore.embedding.local import MOST_CHARACTERS_A_TOKEN, shared_embedder
from episodestore.embedding.spec import DEFAULT_NAMES, ModelSpec
from episodestore.embedding.vectors import Vector, direction
from episodestore.embedding.word_vectors import WordVectors
from episodestore.errors import ModelError

MOST_TOKENS = 512


class QuickEmbedder:
    def __init__(self, spec: ModelSpec, cache_dir: Path) -> None:
        folder = loading.downloaded(loading.DEFAULT_REPOSITORY, [loading.DEFAULT_FILE], cache_dir)
        self.word_vectors = WordVectors.read(vocabulary.path_of(spec.model, cache_dir))
        if not folder or not self.word_vectors:
            raise ModelError("the model has not been used yet")
        self.spec, self._cache_dir = spec, cache_dir
        self._window = min(spec.window_tokens, MOST_TOKENS)
        with loading.explained_failure(spec.model):
            from onnxruntime import InferenceSession, SessionOptions
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(self._window)
            options = SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            file = str(folder / loading.DEFAULT_FILE)
            self._session = InferenceSession(file, options, ["CPUExecutionProvider"])

    def embed_query(self, text: str) -> Vector:
        text = self.spec.query_prefix + text
        ids = np.array([self._tokenizer.encode(text[: self._window * MOST_CHARACTERS_A_TOKEN]).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        (by_token,) = self._session.run(None, inputs)[0]
        return direction(by_token.mean(axis=0), text)

    def embed_passages(
        self, passages: Sequence[tuple[str, int]], threads: int
    ) -> list[list[Vector]]:
        return shared_embedder(self.spec, self._cache_dir).embed_passages(passages, threads)


_shared = lru_cache(maxsize=1)(QuickEmbedder)


def quick_embedder(spec: ModelSpec, cache_dir: Path) -> QuickEmbedder | None:
    """None where it gains nothing, or fails: the usual way of loading then says why."""
    if spec.model in DEFAULT_NAMES and "fastembed" not in sys.modules:
        with suppress(ModelError):
            return _shared(spec, cache_dir)
    return None
