"""Cost is counted, as calls and as steps of SQLite, and never timed."""

import json
import sys

import apsw
import pytest

from support import chat

GROWTH = 4
MARGIN = 1.3
PADDING = "on kelp " * 15 + "again"  # a text under 64 KB is always read whole


class Meter:
    """Counts the calls that Python makes, and SQLite's steps by the score."""

    def __init__(self):
        self.count = 0

    def tick(self, *_):
        self.count += 1
        return False

    def work_of(self, action):
        before = self.count
        sys.setprofile(self.tick)
        try:
            action()
        finally:
            sys.setprofile(None)
        return self.count - before


@pytest.fixture
def meter(monkeypatch):
    made = Meter()
    monkeypatch.setattr(
        apsw, "connection_hooks", [lambda db: db.set_progress_handler(made.tick, 20)]
    )
    return made


@pytest.fixture
def new_store(open_store, meter, tmp_path_factory):
    def make():
        path = tmp_path_factory.mktemp("store") / "s.db"
        store = open_store(path, embedding={"model": "/no/such/model"})
        store.add_turns("warm", chat("up"))
        return store

    return make


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def chats_that_open_alike(folder, size):
    for n in range(size):
        text = f"User: hi\nAssistant: How can I help?\nUser: question {n}\nAssistant: reply {n}\n"
        (folder / f"{n}.txt").write_text(text)
    return 4 * size


def namesakes(folder, size):
    for n in range(size):
        talk = {"id": "1", "messages": chat("hi", "Hello", f"question {n}", f"reply {n}")}
        (folder / f"{n}.json").write_text(json.dumps(talk))
    return 4 * size


def identical_chats(folder, size):
    (folder / "set.jsonl").write_text(jsonl([{"messages": chat("hi", "Hello")}] * size))
    return 2 * size


def identical_messages(folder, size):
    (folder / "a.json").write_text(json.dumps({"id": "s", "turns": chat(*["ok"] * size * 8)}))
    return 8 * size


def identical_dated_messages(folder, size):
    turns = [chat("ok", at=1.7e9 + n * 97)[0] for n in range(size * 8)]
    (folder / "a.json").write_text(json.dumps({"id": "s", "turns": turns}))
    return 8 * size


@pytest.mark.parametrize(
    "write",
    [
        chats_that_open_alike,
        namesakes,
        identical_chats,
        identical_messages,
        identical_dated_messages,
    ],
)
def test_importing_is_linear(new_store, meter, tmp_path, write):
    def work_for(size):
        store, folder = new_store(), tmp_path / str(size)
        folder.mkdir()
        write(folder, size // 2)
        store.ingest(folder)
        turns = write(folder, size)
        moved = folder.rename(tmp_path / f"moved-{size}")
        work = meter.work_of(lambda: store.ingest(moved))
        assert store.stats().turns - 1 == turns
        return work

    assert work_for(24 * GROWTH) < work_for(24) * GROWTH * MARGIN


LINES = {
    "log.jsonl": lambda n: jsonl([{"role": "user", "content": f"line {n}", "session_id": n // 50}]),
    "log.csv": lambda n: "session,role,text\n" * (n == 0) + f"s{n // 50},user,line {n}\n",
    "log.txt": lambda n: f"{('User', 'Assistant')[n % 2]}: line {n} {PADDING}\n",
    "whatsapp.txt": lambda n: (
        f"{13 + n // 1440}.03.2024, {n // 60 % 24}:{n % 60:02} - Ann: {PADDING}\n"
    ),
}


@pytest.mark.parametrize("name", LINES)
def test_an_append_costs_what_the_append_does(new_store, meter, tmp_path, name):
    def work_after(size):
        store, path = new_store(), tmp_path / f"{size}-{name}"
        path.write_text("".join(map(LINES[name], range(size))))
        store.ingest(path)
        with path.open("a") as file:
            file.write(LINES[name](size))
        work = meter.work_of(lambda: store.ingest(path))
        assert store.stats().turns - 1 == size + 1
        return work

    assert work_after(1810) < work_after(610) * MARGIN


def write_conversations(path, count):
    talks = [{"id": f"s{n}", "messages": chat(f"question {n}", f"reply {n}")} for n in range(count)]
    path.write_text(jsonl(talks))
    return path


def test_statements_are_not_prepared_again_for_each_conversation(new_store, tmp_path):
    def prepared_for(count):
        store = new_store()
        store.ingest(write_conversations(tmp_path / f"{count}.jsonl", count))
        with store._core.database.connection() as db:
            return db.cache_stats()["misses"]

    assert prepared_for(100) - prepared_for(20) < 20


def test_conversations_that_commit_together_reach_the_keyword_index_together(new_store, tmp_path):
    store = new_store()
    count_segments = "SELECT count(DISTINCT segid) AS segments FROM episodes_fts_idx"
    with store._core.database.writing() as db:
        db.execute("INSERT INTO episodes_fts (episodes_fts, rank) VALUES ('automerge', 0)")
    (before,) = store.sql(count_segments)
    store.ingest(write_conversations(tmp_path / "talks.jsonl", 10))
    assert store.sql(count_segments) == [{"segments": before["segments"] + 1}]
