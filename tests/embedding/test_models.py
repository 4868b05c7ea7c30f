"""Models from a folder: another embedder, and a cross-encoder."""

import json
import shutil
from pathlib import Path

import onnx.parser
import pytest
from tokenizers import Tokenizer

from episodestore import ModelError
from support import BAKING, DATABASE, MODELS, chat, sessions_in


@pytest.fixture
def folder(store, tmp_path):
    """A copy of the default model, which filling the store has fetched."""
    store.add_turns("plain", chat("I baked some bread today."))
    snapshot = next(Path(MODELS).glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*"))
    return shutil.copytree(snapshot, tmp_path / "model")


def test_a_model_in_a_folder_embeds(folder, open_store, tmp_path, monkeypatch):
    # Each new folder gets a vocabulary, which is slow to make whole and stays in the cache.
    monkeypatch.setattr("episodestore.embedding.local.MOST_WORDS", 500)
    store = open_store(tmp_path / "own.db", embedding={"model": folder, "cache_dir": tmp_path})
    store.add_turns("graph", chat(*DATABASE))
    store.add_turns("bread", chat(*BAKING))
    assert sessions_in(store.search("cooking pastry", mode="vector")) == ["bread", "graph"]
    assert str(folder) in store.sql("SELECT value FROM facts WHERE name = 'model'")[0]["value"]


@pytest.mark.parametrize("record", [{"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}])
def test_a_folders_pooling_is_followed(folder, open_store, tmp_path, record):
    def embedded(file, model):
        return open_store(tmp_path / file, embedding={"model": model}).sql("SELECT embed('bread')")

    by_cls = shutil.copytree(folder, tmp_path / "cls")
    (by_cls / "1_Pooling").mkdir()
    (by_cls / "1_Pooling/config.json").write_text(json.dumps(record))
    assert embedded("cls.db", by_cls) != embedded("mean.db", folder)


def test_a_file_of_means_goes_on_getting_means(folder, open_store, tmp_path, caplog):
    earlier = open_store(tmp_path / "own.db", embedding={"model": folder})
    earlier.add_turns("s", chat("bread"))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    later = open_store(tmp_path / "own.db", embedding={"model": folder})
    assert later.sql("SELECT embed('bread')") == earlier.sql("SELECT embed('bread')")
    assert "reindex" in caplog.text


def test_a_cross_encoder_reorders_close_results_and_no_others(folder, open_store):
    # A real ONNX graph whose taste is known: it likes one word.
    liked = Tokenizer.from_file(str(folder / "tokenizer.json")).token_to_id("banana")
    graph = f"""
        <ir_version: 8, opset_import: ["" : 13]>
        likes (int64[b, t] input_ids, int64[b, t] attention_mask, int64[b, t] token_type_ids)
        => (float[b, 1] logits)
        <int64 liked = {{{liked}}}, float gain = {{8}}, float base = {{4}}> {{
            found = Equal(input_ids, liked)
            ones = Cast<to = 1>(found)
            seen = ReduceMax<axes = [1]>(ones)
            scaled = Mul(seen, gain)
            logits = Sub(scaled, base)
        }}"""
    onnx.save(onnx.parser.parse_model(graph), folder / "model.onnx")
    store = open_store(search={"rerank_model": folder})
    store.add_turns("close", chat("I baked some banana bread today."))
    store.add_turns("far", chat("The banana boat leaves the harbour at noon."))
    assert sessions_in(store.search("baked bread")) == ["plain", "close", "far"]
    reranked = store.retrieve("baked bread", rerank=True)
    assert sessions_in(reranked) == ["close", "plain", "far"]
    assert all(0 <= result.score <= 1 for result in reranked)
    newest = store.retrieve("baked bread", recency_weight=1, rerank=True)
    assert sessions_in(newest) == ["close", "plain"]
    assert newest[0].score == pytest.approx(newest[0].recency_score ** 0.2)
    assert sessions_in(store.search("baked bread", top_k=1, rerank=True)) == ["close"]


def test_a_missing_cross_encoder_is_an_error_that_names_it(folder, open_store):
    with pytest.raises(ModelError, match="nowhere"):
        open_store(search={"rerank_model": "./nowhere"}).search("bread", rerank=True)
