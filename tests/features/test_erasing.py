"""Erasure: at once or deferred, what it costs, and what it does beside readers and writers."""

import random
import shutil
import subprocess
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import apsw
import pytest

from benchmarks.soak_load import faults_of
from episodestore import EpisodeStore, Forgotten, InvalidInputError, NotFoundError
from episodestore.storage import keyword_purging, leftovers, scrubbing
from episodestore_daemon.work import Work
from support import BAKING, TRAVEL, bytes_of, chat, eventually, stock_shell, texts_of

WORD, TRACE = "zqxwombatk", b"wombatk"
SECRET = chat(f"My {WORD} passphrase is under the mat.", f"I will remember the {WORD}.")
ANN = {"user_id": "ann"}
NO_MODEL = {"model": "/no/such/model"}


@pytest.fixture
def store(open_store):
    return open_store(embedding=NO_MODEL, store={"lock_timeout_seconds": 1})


@pytest.fixture
def tiny_steps(monkeypatch):
    monkeypatch.setattr(keyword_purging, "MERGE_PAGES", 2)
    monkeypatch.setattr(keyword_purging, "MERGES_A_STEP", 1)


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def marked_talk(chance, mark, turns):
    words = lambda: " ".join(f"{chance.randrange(9999)}x{mark}mark" for _ in range(20))  # noqa: E731
    return chat(*(words() for _ in range(turns)))


def has_leftovers(store):
    with store._core.database.reading() as db:
        return leftovers.exist(db)


@contextmanager
def shell_that_reads(db_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["sqlite3", db_path], **pipes) as shell:
        print("BEGIN; SELECT count(*) FROM turns;", file=shell.stdin, flush=True)
        shell.stdout.readline()
        yield


def test_one_erasure_serves_many_deferred_calls(store, db_path):
    store.add_turns("kept", chat(*BAKING), **ANN)
    for name in "abc":
        store.add_turns(name, SECRET, **ANN)
        assert store.forget(session_id=name, erase=False, **ANN) == Forgotten(1, 1, 2, erased=False)
    assert store.search(WORD, **ANN) == [] and WORD not in store.export(**ANN)
    assert TRACE in bytes_of(db_path) and "erasure is unfinished" in faults_of(db_path)[0]

    assert store.erase()

    assert TRACE not in bytes_of(db_path)
    assert texts_of(store, "kept", **ANN) == list(BAKING) and faults_of(db_path) == []


def test_the_commands_defer_and_erase(store, cli, db_path):
    store.add_turns("s", SECRET)
    assert not cli.json("forget", "--session", "s", "--defer", "--yes")["erased"]
    cli("erase")
    assert TRACE not in bytes_of(db_path)


@pytest.mark.parametrize("kind", ["session_id", "episode_id"])
def test_repeating_a_forget_finishes_its_erasure(store, db_path, kind):
    episode = store.add_episode("s", SECRET, **ANN)
    what = {kind: {"session_id": "s", "episode_id": episode.id[:6]}[kind], **ANN}
    store.forget(**what, erase=False)
    with pytest.raises(NotFoundError):
        store.forget(**{kind: "typo"}, **ANN)

    assert store.forget(**what) == Forgotten(0, 0, 0, erased=True)

    assert TRACE not in bytes_of(db_path)
    with pytest.raises(NotFoundError):
        store.forget(**what)


def test_a_file_that_only_we_have_written_is_not_rewritten(store):
    chance = random.Random(2)
    for number in range(60):
        store.add_turns(
            f"s{number % 9}", marked_talk(chance, "a" * chance.randrange(300), 2), **ANN
        )
    rewrites = store.sql("SELECT * FROM pragma_schema_version")  # VACUUM counts there
    for number in range(4):
        assert store.forget(session_id=f"s{number}", **ANN).erased
    assert store.sql("SELECT * FROM pragma_schema_version") == rewrites


@pytest.mark.parametrize(
    "edit",
    [
        "DROP TABLE t",  # free pages
        "DELETE FROM t WHERE n = 2",  # a free block among the rows of a page
        "DELETE FROM t WHERE n = 3",  # the gap before them
    ],
)
def test_what_a_shell_left_in_unused_space_is_erased_too(store, db_path, edit):
    store.add_turns("s", SECRET, **ANN)
    rows = [f"({n}, '{WORD if f'{n}' in edit or 'DROP' in edit else 'other'}')" for n in (1, 2, 3)]
    stock_shell(db_path, f"CREATE TABLE t (n, said); INSERT INTO t VALUES {', '.join(rows)}")
    assert not has_leftovers(store)
    stock_shell(db_path, f"PRAGMA secure_delete = 0; {edit}")
    assert has_leftovers(store)

    store.forget(session_id="s", **ANN)

    assert TRACE not in bytes_of(db_path) and not has_leftovers(store)


@pytest.mark.parametrize("seed", range(4))
def test_the_index_is_purged_whatever_is_written_between_the_steps(
    store, db_path, tiny_steps, seed
):
    chance = random.Random(seed)
    store.add_turns("lasting", marked_talk(chance, "lasting", chance.choice([1, 150])), **ANN)
    for number in range(5):
        mark = f"n{number}"
        store.add_turns(mark, marked_talk(chance, mark, chance.choice([1, 20, 200])), **ANN)
        store.forget(session_id=mark, erase=False, **ANN)
        if chance.random() < 0.4:  # an erasure that was killed
            next(scrubbing.steps(store._core.database, 0))
        for _ in scrubbing.steps(store._core.database, 1):
            if chance.random() < 0.3:
                store.add_turns("busy", marked_talk(chance, "busy", 1), **ANN)
        assert f"x{mark}mark".encode() not in bytes_of(db_path)
    assert faults_of(db_path) == []
    assert stock_shell(db_path, "SELECT 1 FROM episodes_fts('{said}: 1* OR 2* OR 3*') LIMIT 1")


def test_what_is_forgotten_during_an_erasure_stays_due(store, db_path, tiny_steps):
    for name in "ab":
        store.add_turns(name, marked_talk(random.Random(1), name, 300), **ANN)
    store.forget(session_id="a", erase=False, **ANN)
    steps = scrubbing.steps(store._core.database, 1)
    assert not next(steps)
    store.forget(session_id="b", erase=False, **ANN)
    assert list(steps)[-1]
    assert "erasure is unfinished" in faults_of(db_path)[0]
    assert store.erase() and b"xbmark" not in bytes_of(db_path)


def test_waiting_for_a_reader_leaves_the_write_lock_free(store, db_path):
    store.add_turns("s", SECRET, **ANN)
    with shell_that_reads(db_path):
        store.forget(session_id="s", erase=False, **ANN)
        assert not list(scrubbing.steps(store._core.database, 0))[-1]  # only the WAL is left
        waiter = threading.Thread(target=store.erase)
        impatient = apsw.Connection(str(db_path))  # a locked file raises at once
        waiter.start()
        while waiter.is_alive():
            impatient.execute("BEGIN IMMEDIATE; COMMIT")
        impatient.close()
    assert TRACE in bytes_of(db_path)
    assert store.erase() and TRACE not in bytes_of(db_path)


def test_retention_takes_the_old_turns_of_all_users_and_is_off_by_default(
    store, open_store, db_path, cli, monkeypatch
):
    for user in ("ann", "bob"):
        old = [turn | {"timestamp": days_ago(91)} for turn in SECRET]
        store.add_turns("old", old, user_id=user)
        store.add_turns("long", old + chat(*TRAVEL, at=days_ago(89)), user_id=user)
    with pytest.raises(InvalidInputError, match="keep_days"):
        store.forget_expired()
    monkeypatch.setenv("EPISODES_FORGETTING_KEEP_DAYS", "90")
    assert "Of all users before" in cli("forget", "--expired", status=1).stderr
    cli("forget", "--expired", "--user", "ann", "--yes", status=2)

    gone = open_store(embedding=NO_MODEL).forget_expired()

    assert (gone.sessions, gone.turns, gone.erased) == (2, 8, True)
    assert TRACE not in bytes_of(db_path)
    assert all(texts_of(store, "long", user_id=user) == list(TRAVEL) for user in ("ann", "bob"))


@pytest.mark.parametrize("keep_days", [0, 90])
def test_the_daemon_erases_and_applies_retention(open_store, db_path, keep_days):
    store = open_store(embedding=NO_MODEL, forgetting={"keep_days": keep_days})
    store.add_turns("old", chat(*BAKING, at=days_ago(91)), **ANN)
    store.add_turns("s", SECRET, **ANN)
    store.forget(session_id="s", erase=False, **ANN)
    work = Work(store._core)
    while work.step():
        pass
    assert TRACE not in bytes_of(db_path) and faults_of(db_path) == []
    assert (b"sourdough" in bytes_of(db_path)) == (not keep_days)


def test_a_working_folder_cannot_expire_the_personal_store(tmp_path, monkeypatch):
    (tmp_path / "episodes.toml").write_text("[forgetting]\nkeep_days = 1\n")
    monkeypatch.chdir(tmp_path)
    with EpisodeStore() as personal, pytest.raises(InvalidInputError, match="keep_days"):
        personal.forget_expired()


@pytest.mark.skipif(not shutil.which("litestream"), reason="needs litestream")
def test_beside_litestream_it_erases_and_a_restored_file_is_whole(open_store, db_path, tmp_path):
    store = open_store()
    store.add_turns("s", SECRET, **ANN)
    store.add_turns("kept", chat(*BAKING), **ANN)
    config, copy = tmp_path / "litestream.yml", tmp_path / "restored.db"
    config.write_text(
        f"dbs:\n  - path: {db_path}\n    truncate-page-n: 1\n"
        f"    replica:\n      path: {tmp_path / 'replica'}\n"
    )

    def restored_sessions():
        copy.unlink(missing_ok=True)
        line = ["litestream", "restore", "-config", config, "-o", copy, db_path]
        failed = subprocess.run(line, capture_output=True).returncode
        return [] if failed else [row["id"] for row in stock_shell(copy, "SELECT id FROM sessions")]

    line = ["litestream", "replicate", "-config", config]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as litestream:
        try:
            eventually(restored_sessions)
            assert store.forget(session_id="s", **ANN).erased
            assert TRACE not in bytes_of(db_path)
            eventually(lambda: restored_sessions() == ["kept"])
        finally:
            litestream.terminate()
    assert TRACE not in bytes_of(copy)
    assert open_store(copy).erase() and faults_of(copy) == []
    assert open_store(copy).search("how to make a loaf", mode="vector", **ANN)
