import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from episodestore.config.settings import EmbeddingSettings
from episodestore.embedding.local import LocalEmbedder
from episodestore.embedding.quick_start import QuickEmbedder
from episodestore.embedding.spec import ModelSpec
from support import BAKING, MODELS, TRAVEL, chat

SEARCH = """
import sys
from episodestore import EpisodeStore
best = EpisodeStore(sys.argv[1]).search("how to make a loaf")[0]
print(best.episode.session_id, round(best.vector_score, 3), "fastembed" in sys.modules)
"""


@pytest.mark.parametrize("window", [16, 2000])
def test_it_gives_the_vector_that_fastembed_does(window):
    spec = replace(ModelSpec.of(EmbeddingSettings()), window_tokens=window, query_prefix="q: ")
    usual = LocalEmbedder(spec, Path(MODELS))
    assert usual.word_vectors
    quick = QuickEmbedder(spec, Path(MODELS))
    for text in ["", "Émile’s 数据库 [SEP] getUserById?", " ".join(BAKING * 30)]:
        assert quick.embed_query(text) == pytest.approx(usual.embed_query(text), abs=1e-6)


def test_a_process_that_only_searches_never_imports_fastembed(store, db_path):
    store.add_turns("baking", chat(*BAKING))
    store.add_turns("travel", chat(*TRAVEL))
    score = round(store.search("how to make a loaf")[0].vector_score, 3)
    said = subprocess.check_output([sys.executable, "-c", SEARCH, db_path], text=True)
    assert said.split() == ["baking", str(score), "False"]
