"""The daemon as a real process, watching real folders."""

import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from episodestore.config.settings import DEFAULT_MODEL
from episodestore.embedding.vocabulary import known_words
from support import BAKING, DATABASE, MODELS, TRAVEL, chat, eventually, sessions_in, texts_of

pytestmark = pytest.mark.usefixtures("real_processes")


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setenv("EPISODES_WATCH_SETTLE_SECONDS", "0.1")
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def drop(file, texts):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(chat(*texts)))
    return file


def lines(texts):
    return "".join(json.dumps(turn) + "\n" for turn in chat(*texts))


def wait_for_turns(store, count, user_id=None):
    def is_done():
        stats = store.stats(user_id)
        return stats.turns >= count and stats.embedded_share == 1

    eventually(is_done)
    assert store.stats(user_id).turns == count


@pytest.mark.parametrize("poll", ["false", "true"])
def test_it_takes_what_is_there_and_what_arrives(cli, store, inbox, tmp_path, monkeypatch, poll):
    monkeypatch.setenv("EPISODES_WATCH_POLL", poll)
    monkeypatch.setenv("EPISODES_WATCH_POLL_SECONDS", "0.1")
    first = drop(inbox / "graph.json", DATABASE)
    daemon = cli.start("watch", inbox)
    wait_for_turns(store, 4)
    assert sessions_in(store.search("database login", mode="vector")) == ["graph"]

    drop(tmp_path / "outside" / "deep" / "trip.json", TRAVEL).parents[1].rename(inbox / "moved")
    live = inbox / "live.jsonl"
    live.write_text(lines(BAKING[:2]))
    wait_for_turns(store, 10)
    with live.open("a") as file:
        file.write(lines(BAKING[2:]))
    first.unlink()
    wait_for_turns(store, 12)
    assert texts_of(store, "live") == list(BAKING)

    daemon.send_signal(signal.SIGINT if poll == "true" else signal.SIGTERM)
    assert daemon.wait() == 0


def test_a_users_folder_decides_the_owner(cli, store, inbox):
    drop(inbox / "users" / "ann" / "deep" / "a.json", BAKING)
    drop(inbox / "users" / "b.json", TRAVEL)
    cli.start("watch", inbox, "--user", "bob", "--project", "p")
    wait_for_turns(store, 4, "ann")
    wait_for_turns(store, 4, "bob")
    assert [(session.id, session.project) for session in store.get_sessions("bob")] == [("b", "p")]


def test_a_slow_copy_is_read_only_when_it_is_whole(cli, store, inbox):
    drop(inbox / "first.json", TRAVEL)
    cli.start("watch", inbox)
    wait_for_turns(store, 4)
    with (inbox / "slow.txt").open("w", buffering=1) as file:
        file.write("User: What is rye?\nAssistant: A grain.\nUs")
        file.flush()
        time.sleep(1)
        file.write("er: Thanks.\n")
    wait_for_turns(store, 7)
    assert texts_of(store, "slow") == ["What is rye?", "A grain.", "Thanks."]


def test_a_restart_doubles_nothing_and_a_second_daemon_stands_down(cli, store, inbox):
    drop(inbox / "a.json", BAKING)
    daemon = cli.start("watch", inbox)
    wait_for_turns(store, 4)
    assert "already watching" in cli("watch", inbox, status=1).stderr
    state = cli.json("status")
    assert (state["pids"], state["folders"]) == ([daemon.pid], [str(inbox)])
    assert state["last_ingest"] and state["waiting_files"] == state["waiting_turns"] == 0
    daemon.kill()
    daemon.wait()
    assert "not running" in cli("status").stdout
    drop(inbox / "a.json", [*BAKING, "While it was down."])
    cli.start("watch", inbox)
    wait_for_turns(store, 5)


def test_it_survives_a_bad_file_and_a_folder_made_anew(cli, store, inbox):
    (inbox / "bad.json").write_bytes(b'{"mapping": [\xff')
    cli.start("watch", inbox)
    eventually(lambda: store.sql("SELECT * FROM files WHERE status = 'failed'"))
    assert "bad.json" in cli("status").stdout
    drop(inbox / "bad.json", BAKING)
    wait_for_turns(store, 4)
    shutil.rmtree(inbox)
    drop(inbox / "after.json", TRAVEL)
    wait_for_turns(store, 8)
    drop(inbox / "later.json", DATABASE)
    wait_for_turns(store, 12)
    assert cli.json("status")["failures"] == []


def test_the_store_may_lie_in_the_watched_folder(cli, store, db_path):
    drop(db_path.with_name("a.json"), BAKING)
    cli.start("watch", db_path.parent)
    wait_for_turns(store, 4)
    assert store.sql("SELECT path FROM files") == [{"path": str(db_path.with_name("a.json"))}]


def test_it_prepares_the_vocabulary_that_searches_and_hooks_need(cli, inbox, tmp_path, monkeypatch):
    cache = tmp_path / "models"
    cache.mkdir()
    for model in Path(MODELS).glob("models--*"):
        (cache / model.name).symlink_to(model)
    monkeypatch.setenv("EPISODES_EMBEDDING_CACHE_DIR", str(cache))
    cli.start("watch", inbox)
    assert "bread" in eventually(lambda: known_words(DEFAULT_MODEL, cache), 180)
