"""A failing disk, a lock and a strange file each give a clear error, and cost nothing."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import apsw
import pytest

from benchmarks.soak_load import faults_of
from episodestore import EpisodeStore, StorageError
from support import BAKING, DATABASE, chat, eventually, stock_shell, texts_of


@contextmanager
def locked(db_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["sqlite3", db_path], **pipes) as shell:
        print(".timeout 60000\nBEGIN IMMEDIATE; SELECT 1;", file=shell.stdin, flush=True)
        assert shell.stdout.readline() == "1\n"
        yield


@contextmanager
def unable_to_write(process):
    import resource

    unlimited = resource.RLIM_INFINITY
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, unlimited))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))


def test_a_write_that_has_returned_has_been_flushed_to_the_disk(disk, store):
    writes_before = disk.writes_left
    store.add_turns("s", chat(*BAKING))
    assert disk.writes_left < writes_before
    assert disk.unsynced == set()


@pytest.mark.parametrize(
    ("fault", "words"), [(apsw.FullError, "disk is full"), (apsw.IOError, "I/O error")]
)
def test_a_write_that_fails_anywhere_loses_nothing(disk, store, db_path, fault, words):
    store.add_turns("kept", chat(*DATABASE))
    turns = [turn | {"id": str(n)} for n, turn in enumerate(chat(*BAKING))]
    for writes in range(0, 1000, 7):
        disk.fault, disk.writes_left = fault, writes
        try:
            store.add_turns("new", turns)
            break
        except StorageError as error:
            assert words in str(error)
            assert store.stats().turns in (4, 8)
    disk.fault = None
    assert writes > 0
    assert (texts_of(store, "kept"), texts_of(store, "new")) == (list(DATABASE), list(BAKING))
    assert faults_of(db_path) == []


def test_a_read_only_file_is_searched_and_refuses_writes(disk, open_store):
    with open_store() as store:
        store.add_turns("s", chat(*BAKING))
    disk.is_read_only = True
    store = open_store()
    assert store.search("a loaf")[0].episode.session_id == "s"
    with pytest.raises(StorageError, match="is read-only"):
        store.add_turns("s", chat(*DATABASE))
    assert texts_of(store, "s") == list(BAKING)


def test_a_locked_file_is_searched_and_takes_writes_once_it_is_free(open_store, db_path):
    store = open_store(store={"lock_timeout_seconds": 0.05})
    store.add_turns("s", chat(*BAKING))
    with locked(db_path):
        assert open_store().search("sourdough")
        with pytest.raises(StorageError, match="locked by another program"):
            store.add_turns("s", chat(*DATABASE))
    store.add_turns("s", chat(*DATABASE))
    assert texts_of(store, "s") == [*BAKING, *DATABASE]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_the_daemon_carries_on_when_a_fault_clears(store, cli, db_path, tmp_path, monkeypatch):
    monkeypatch.setenv("EPISODES_STORE_LOCK_TIMEOUT_SECONDS", "0.1")
    monkeypatch.setenv("EPISODES_WATCH_SETTLE_SECONDS", "0")
    daemon = cli.start("watch", tmp_path, stderr=subprocess.PIPE)

    def hears(words):
        return any(words in line for line in daemon.stderr)

    assert hears("Watching")
    with unable_to_write(daemon):
        (tmp_path / "a.json").write_text(json.dumps(chat(*BAKING)))
        assert hears("I/O error")
        with locked(db_path):
            assert hears("locked by another program")
    eventually(lambda: store.stats().embedded_share == 1)
    assert texts_of(store, "a") == list(BAKING)
    assert faults_of(db_path) == []


def cut_short(path):
    path.write_bytes(path.read_bytes()[:6000])


def replace_with_other_database(path):
    path.unlink()
    stock_shell(path, "CREATE TABLE notes (text);")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_text("Dear diary, " * 500), "not an episodestore file"),
        (lambda path: path.write_text("\n"), "not an episodestore file"),
        (replace_with_other_database, "not an episodestore file"),
        (cut_short, "is damaged"),
        (
            lambda path: stock_shell(path, "UPDATE facts SET value = 99 WHERE name GLOB 'format*'"),
            "upgrade episodestore",
        ),
    ],
)
def test_a_strange_file_is_refused_untouched(db_path, spoil, words):
    EpisodeStore(db_path).close()
    spoil(db_path)
    before = db_path.read_bytes()
    with pytest.raises(StorageError, match=words):
        EpisodeStore(db_path)
    assert db_path.read_bytes() == before
    assert list(db_path.parent.iterdir()) == [db_path]


def test_a_path_that_cannot_be_a_file_is_refused(tmp_path):
    shutil.copy(__file__, tmp_path / "file")
    for path in (tmp_path, tmp_path / "file" / "episodes.db"):
        with pytest.raises(StorageError, match=str(tmp_path)):
            EpisodeStore(path)


@pytest.mark.parametrize("is_there", [False, True])
def test_a_missing_or_empty_file_becomes_a_private_store(open_store, db_path, is_there):
    if is_there:
        db_path.touch(0o644)
    open_store().add_turns("s", chat(*BAKING))
    assert [file.stat().st_mode & 0o777 for file in db_path.parent.iterdir()] == [0o600] * 3
