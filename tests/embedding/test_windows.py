"""Sparing the tokenizer the end of a long text must not change its vector."""

from pathlib import Path

import pytest

from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.local import shared_embedder
from episodestore.embedding.spec import ModelSpec
from support import MODELS

WORDS = ["cat", "dog", "sea", "red", "war", "oak", "tea"] * 22


@pytest.mark.parametrize("gap", [" ", "\n\n", " \u200b \u0301 ", "\x1f", ", ", " 猫"])
def test_a_long_text_gets_the_vector_that_the_model_gives_the_whole_of_it(gap):
    embedder = shared_embedder(ModelSpec.of(EmbeddingSettings()), Path(MODELS))
    text = gap.join(WORDS) + " and then the harbour froze"
    (whole,) = embedder._model.embed([text])
    assert embedder.embed_window(text) == pytest.approx(whole, abs=1e-6)
