"""Models that the store does not run: a caller's own, and one behind a server on loopback."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from episodestore import EpisodeStore, InvalidInputError, ModelError
from episodestore.basics import retrying
from episodestore.config.loading import load_settings
from episodestore.core import active_model
from support import BAKING, DATABASE, chat, sessions_in

SYNONYMS = {"pastry": "sourdough"}


class BagOfWords:
    """Like a static model, it gives zeros for a text with no word that it knows."""

    name = "bag"

    def __init__(self):
        self.size, self.calls, self.fault = 250, [], None

    def embed(self, texts, kind):
        self.calls.append((kind, texts))
        vectors = np.zeros((len(texts), self.size))
        for vector, text in zip(vectors, texts, strict=True):
            for word in filter(str.isalpha, text.lower().split()):
                vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % self.size] += 1
        return self.fault(vectors) if self.fault else vectors


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, **self.headers})
        vectors = BagOfWords().embed(request["input"], "passage").tolist()
        data = [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]
        status, body = self.server.fault(request) or (200, json.dumps({"data": data[::-1]}))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault = [], lambda request: None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("EPISODES_EMBEDDING_URL", server.url)
        monkeypatch.setenv("EPISODES_EMBEDDING_MODEL", "bag")
        monkeypatch.setattr(retrying.time, "sleep", lambda seconds: None)
        yield server
        server.shutdown()


@pytest.fixture
def bag():
    return BagOfWords()


@pytest.fixture
def own(db_path, bag):
    with EpisodeStore(db_path, embedder=bag) as store:
        yield store


def fill(store):
    store.add_turns("graph", chat(*DATABASE))
    store.add_turns("bread", chat(*BAKING))


def best(store, query):
    return sessions_in(store.search(query, top_k=1))


def model_of(store):
    (row,) = store.sql("SELECT value ->> 'model' AS model FROM facts WHERE name = 'model'")
    return row["model"]


def embedded(store):
    return store.sql("SELECT count(*) AS n FROM turn_vectors WHERE part = 0")[0]["n"]


def test_a_callers_model_gets_the_turns_and_the_query_and_nothing_else(own, bag):
    fill(own)
    assert best(own, "pastry") == ["bread"]
    passages = [("passage", list(DATABASE)), ("passage", list(BAKING))]
    assert bag.calls == [*passages, ("query", ["pastry"])]
    assert model_of(own) == "custom:bag"


def test_with_no_vocabulary_a_real_word_is_not_taken_for_a_slip(own):
    own.add_turns("s", chat("We bought a house."))
    assert not own.search("horse").notes


def test_a_long_turn_goes_in_windows_that_lose_nothing(own, bag):
    text = "Grüße aus 東京 " * 80 + "sourdough"
    own.add_turns("s", chat(text))
    ((_, windows),) = bag.calls
    assert len(windows) > 2 and " ".join(windows) == text
    assert max(len(window.encode()) for window in windows) <= 512


def test_a_text_that_the_model_has_no_word_of_blocks_nothing(own):
    own.add_turns("s", chat("👍", "🎉", "sourdough"))
    assert embedded(own) == 3
    assert own.search("🦄")[0].vector_score < 0.5


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda vectors: 1 / 0, "division by zero"),
        (lambda vectors: vectors[1:], "3 vectors for 4 texts"),
        (lambda vectors: vectors[:, :99], "99 dimensions, and earlier 250"),
        (lambda vectors: vectors * np.nan, "not all numbers"),
    ],
)
def test_a_model_that_fails_loses_no_text(own, bag, caplog, fault, cause):
    own.add_turns("graph", chat(*DATABASE))
    bag.fault = fault
    own.add_turns("bread", chat(*BAKING))
    assert cause in caplog.text
    assert embedded(own) == 4
    assert best(own, "sourdough") == ["bread"]
    with pytest.raises(ModelError, match=cause):
        own.reindex()
    bag.fault = None
    own.reindex()
    assert embedded(own) == 8


def test_models_never_mix_and_reindex_moves_the_file(own, bag, open_store, db_path, caplog):
    fill(own)
    plain = open_store()
    plain.add_turns("more", chat("Rye takes longer."))
    assert "custom:bag must be passed by a program" in caplog.text
    assert (embedded(plain), best(plain, "rye")) == (8, ["more"])
    bag.name, bag.size = "bigger bag", 300
    with EpisodeStore(db_path, embedder=bag) as moved:
        moved.reindex()
        assert (model_of(moved), embedded(moved)) == ("custom:bigger bag", 9)
        assert best(moved, "pastry") == ["bread"]


def test_what_is_no_model_is_refused_before_a_file_is_made(db_path):
    with pytest.raises(InvalidInputError, match="embedder"):
        EpisodeStore(db_path, embedder=len)
    assert not db_path.exists()


def test_an_endpoint_gets_batches_with_its_own_key_and_not_by_proxy(
    server, open_store, monkeypatch
):
    monkeypatch.setenv("EPISODES_EMBEDDER_API_KEY", "its-key")
    monkeypatch.setenv("http_proxy", server.url)  # a proxy would be asked for the whole URL
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    store = open_store(embedding={"batch_size": 3})
    fill(store)
    assert best(store, "pastry") == ["bread"]
    assert [len(request["input"]) for request in server.requests] == [3, 1, 3, 1, 1]
    sent = {(each["path"], each["model"], each["Authorization"]) for each in server.requests}
    assert sent == {("/v1/embeddings", "bag", "Bearer its-key")}
    assert model_of(store) == "endpoint:bag"


def test_a_busy_endpoint_is_tried_again(server, store):
    answers = [(429, ""), (503, "")]
    server.fault = lambda request: answers.pop() if answers else None
    store.add_turns("s", chat(*BAKING))
    assert (embedded(store), len(server.requests)) == (4, 3)


@pytest.mark.parametrize("refusal", [(400, "too long"), (500, "input is too large to process")])
def test_a_text_that_is_too_long_for_the_endpoint_is_shortened(server, store, refusal):
    server.fault = lambda request: max(map(len, request["input"])) > 100 and refusal
    store.add_turns("s", chat(*BAKING, "knead " * 60))
    assert embedded(store) == 5


@pytest.mark.parametrize("answer", [(503, ""), (401, ""), (400, ""), (200, "<html>"), (200, "[]")])
def test_an_endpoint_that_is_down_is_a_missing_model(server, store, monkeypatch, caplog, answer):
    fill(store)
    server.fault = lambda request: answer
    assert best(store, "sourdough") == ["bread"]
    asked = len(server.requests)
    store.add_turns("more", chat("Rye takes longer."))
    assert best(store, "rye") == ["more"]
    assert (len(server.requests), embedded(store)) == (asked, 8)
    assert caplog.text.count("found by keyword") == 1
    server.fault = lambda request: None
    monkeypatch.setattr(active_model, "RETRY_SECONDS", 0)
    store.add_turns("more", chat("So it does."))
    assert embedded(store) == 10


def test_another_model_at_the_endpoint_is_not_asked_for_this_files_vectors(server, open_store):
    fill(open_store())
    server.requests.clear()
    assert best(open_store(embedding={"model": "other"}), "sourdough") == ["bread"]
    assert server.requests == []


@pytest.mark.parametrize("own_file", [None, "own.db"])
def test_a_working_folder_cannot_name_an_endpoint_or_its_key(own_file):
    toml = '[embedding]\nurl = "http://localhost/v1"\napi_key_variable = "OTHER_KEY"'
    Path("episodes.toml").write_text(toml)
    embedding = load_settings(None, own_file).embedding
    assert (embedding.url, embedding.api_key_variable) == ("", "EPISODES_EMBEDDER_API_KEY")
