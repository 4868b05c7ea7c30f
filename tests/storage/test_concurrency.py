"""Threads, forks and other copies of SQLite on one file."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.soak_load import faults_of
from episodestore import StorageError
from episodestore.storage import database, wal
from support import BAKING, DATABASE, TRAVEL, chat, stock_shell, texts_of

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's descriptor locks")
COUNT = "SELECT count(*) AS n FROM turns"


def test_threads_that_make_a_file_at_once_append_to_one_session(open_store, db_path):
    def write(name):
        store = open_store()
        for number in range(8):
            store.add_turns("s", chat(f"{name} asks {number}", f"{name} answers {number}"))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, "abcd"))

    texts = texts_of(open_store(), "s")
    assert len(set(texts)) == len(texts) == 64
    assert texts[1::2] == [text.replace("asks", "answers") for text in texts[::2]]
    assert faults_of(db_path) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_store_opened_before_a_fork_works_on_both_sides(db_path):
    script = f"""
import json, os
from episodestore import EpisodeStore
store = EpisodeStore({str(db_path)!r})
store.add_turns("parent", {chat(*DATABASE)})
if not os.fork():
    store.add_turns("child", {chat(*BAKING)})
    assert store.search("a loaf")[0].episode.session_id == "child"
    store.close()
    os._exit(0)
store.add_turns("meanwhile", {chat(*TRAVEL)})
status = os.wait()[1]
store.add_turns("after", {chat(*TRAVEL)})
print(json.dumps([status, store.stats().turns]), flush=True)
os._exit(0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert json.loads(done.stdout) == [0, 16], done.stderr
    assert stock_shell(db_path, COUNT) == [{"n": 16}]
    assert faults_of(db_path) == []


def read_with_sqlite3(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute(COUNT).fetchall() == [(4,)]


def read_with_pandas(path):
    with closing(sqlite3.connect(path)) as connection:
        assert len(pytest.importorskip("pandas").read_sql("SELECT * FROM turns", connection)) == 4


@linux_only
@pytest.mark.parametrize("disturb", [read_with_sqlite3, read_with_pandas, Path.read_bytes])
def test_opening_the_file_in_this_process_loses_no_later_write(store, open_store, db_path, disturb):
    store.add_turns("before", chat(*DATABASE))
    open_store().close()  # a second store must not take the first one's guard along
    disturb(db_path)
    assert stock_shell(db_path, COUNT) == [{"n": 4}]  # it would take itself for the last reader

    store.add_turns("after", chat(*BAKING))

    assert stock_shell(db_path, COUNT) == [{"n": 8}]
    store.close()
    assert list(db_path.parent.iterdir()) == [db_path]
    assert faults_of(db_path) == []


@linux_only
def test_a_sqlite3_connection_that_stays_open_sees_each_write(store, db_path):
    with closing(sqlite3.connect(db_path)) as connection:
        for number in range(1, 4):
            store.add_turns("s", chat(f"turn {number}"))
            assert connection.execute(COUNT).fetchall() == [(number,)]
    assert stock_shell(db_path, COUNT) == [{"n": 3}]


def test_an_oversized_wal_is_trimmed_once_its_reader_has_left(store, db_path, monkeypatch):
    monkeypatch.setattr(wal, "WAL_LIMIT_BYTES", 1000)
    monkeypatch.setattr(database, "TRIM_WAIT_SECONDS", 0)
    monkeypatch.setattr(database, "TRIM_PAUSE_SECONDS", 0)
    log = Path(f"{db_path}-wal")
    with store._core.database.reading() as db:
        assert db.execute(COUNT).get == 0
        store.add_turns("s", chat(*BAKING))
        assert log.stat().st_size > 2000
    store.add_turns("s", chat(*TRAVEL))
    assert log.stat().st_size == 0
    assert texts_of(store, "s") == [*BAKING, *TRAVEL]


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(StorageError, match="closed"):
        store.stats()
