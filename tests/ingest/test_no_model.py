"""With no model, text is stored and found by keyword. The rest follows when it is back."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from episodestore.core import active_model
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in

TALK = chat(*DATABASE, *BAKING, *TRAVEL)


def ranges(store):
    return [[turn.position for turn in episode.turns] for episode in store.get_episodes("s")]


def test_vectors_and_boundaries_follow_when_the_model_is_back(
    open_store, tmp_path, caplog, monkeypatch
):
    store = open_store(embedding={"model": str(tmp_path / "model")})
    store.add_turns("s", TALK[:6])
    store.add_turns("s", TALK[6:])
    assert sessions_in(store.search("sourdough")) == ["s"]
    assert (store.stats().embedded_share, len(ranges(store))) == (0, 1)
    assert [record.levelname for record in caplog.records] == ["WARNING"]

    undisturbed = open_store(tmp_path / "other.db")
    undisturbed.add_turns("s", TALK)
    cache = Path(os.environ["EPISODES_EMBEDDING_CACHE_DIR"])
    (tmp_path / "model").symlink_to(next(cache.glob("*all-MiniLM-L6-v2/snapshots/*")))
    monkeypatch.setattr(active_model, "RETRY_SECONDS", 0)
    (tmp_path / "empty").mkdir()
    store.ingest(tmp_path / "empty")

    assert store.stats().embedded_share == 1
    assert ranges(store) == ranges(undisturbed) and len(ranges(store)) > 1


@pytest.mark.parametrize("hub", ["silent", "offline"])
def test_a_hub_that_is_out_of_reach_holds_nothing_up(db_path, tmp_path, monkeypatch, hub):
    script = f"""
from episodestore import EpisodeStore
from episodestore.embedding import loading
loading.HUB_ANSWER_SECONDS = 0.3
with EpisodeStore({str(db_path)!r}) as store:
    store.add_turns("s", {TALK})
    store.add_turns("t", {chat(*TRAVEL)})
    print(len(store.search("sourdough")))
"""
    with socket.socket() as mock:
        mock.bind(("127.0.0.1", 0))
        if hub == "silent":
            mock.listen()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{mock.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("EPISODES_EMBEDDING_CACHE_DIR", str(tmp_path))
        line = [sys.executable, "-c", script]
        done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert json.loads(done.stdout) == 1
    (warning,) = done.stderr.splitlines()
    assert "found by keyword" in warning
