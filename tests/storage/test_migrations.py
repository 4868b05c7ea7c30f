"""A file of the first release is upgraded whole or not at all, whoever else has it open."""

import json
import lzma
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from episodestore import StorageError
from episodestore.storage import schema
from episodestore.storage.connecting import connect
from freeze_release import RELEASED
from support import BAKING, DATABASE, TRAVEL, chat, eventually, sessions_in, stock_shell, texts_of

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
# What no migration may change, by table or view.
KEPT = {
    "sessions": "id, user_id, title, project, source, started_at, ended_at, metadata",
    "episodes": "id, session_id, user_id, sequence_num, content, created_at, metadata",
    "turns": "user_id, session_id, episode_id, position, role, name, content, created_at",
    "files": "path, user_id, format",
    "stored_changes": "number, stamp, kind, episode_id",
    "dropped_changes": "user_key, number, stamp",
}
REBUILD_EVERY_TABLE = """
from episodestore.storage import table_rebuilding

def migrate(db):
    db.execute("UPDATE stored_episodes SET summary = summary || '!'")
    tables = "SELECT name, sql FROM sqlite_schema WHERE type = 'table' AND sql GLOB '*STRICT*'"
    for name, sql in db.execute(tables).fetchall():
        table_rebuilding.rebuild(db, name, sql)
    db.execute("UPDATE stored_episodes SET summary = summary || '!'")
"""


@pytest.fixture
def old_file(db_path):
    db_path.write_bytes(lzma.decompress((RELEASED / "format-1.xz").read_bytes()))
    return db_path


@pytest.fixture
def add_step(tmp_path, monkeypatch):
    """Adds a last step to a copy of the newest migration."""
    folder = shutil.copytree(schema.MIGRATIONS[-1], tmp_path / "migration")
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS[:-1], folder])
    return lambda suffix, text: (folder / f"9z_last{suffix}").write_text(text)


def kept(path):
    return {
        name: stock_shell(path, f"SELECT {columns} FROM {name} ORDER BY {columns}")
        for name, columns in KEPT.items()
    }


def dump(path):
    return subprocess.run(["sqlite3", path, ".dump"], capture_output=True, check=True).stdout


def version(path):
    return stock_shell(path, "PRAGMA user_version")[0]["user_version"]


def ask(process, message):
    print(json.dumps(message), file=process.stdin)
    answer = process.stdout.readline()
    assert answer, process.stderr.read()
    return json.loads(answer)


EVALUATE_LINES = """
import json, sys, episodestore
store = episodestore.EpisodeStore(sys.argv[1])
for line in sys.stdin:
    try:
        answer = eval(json.loads(line))
    except episodestore.StorageError as error:
        answer = f"refused: {error}"
    print(json.dumps(answer, default=str), flush=True)
"""


def test_the_first_releases_file_is_kept_and_its_writes_are_refused(
    first_release, open_store, db_path, tmp_path, cli
):
    (tmp_path / "a.json").write_text(json.dumps(chat(*TRAVEL)))
    old = first_release("-c", EVALUATE_LINES, db_path)
    ask(old, f"store.add_turns('s', {chat(*BAKING)}, title='Bread', metadata={{'n': 1}})")
    ask(old, f"store.add_episode('e', {chat(*DATABASE)}, {{'topic': 'graphs'}}, user_id='ann')")
    ask(old, f"store.ingest({str(tmp_path)!r})")
    cursor = ask(old, "list(store.changes())[-1].cursor")
    before = kept(db_path)
    assert (version(db_path), len(before["turns"])) == (1, 12)

    store = open_store()
    assert (version(db_path), kept(db_path)) == (schema.FORMAT_VERSION, before)
    assert list(store.changes(after=cursor)) == []
    migrated = dump(db_path)
    (tmp_path / "b.json").write_text(json.dumps(chat("A new file.")))
    for write in (
        f"store.add_turns('s', {chat('More rye.')})",
        f"store.add_episode('new', {chat('Hello.')}, user_id='bob')",
        "store.update_session('s', title='Rye')",
        "store.checkpoint('s')",
        "store.end_session('s')",
        f"store.ingest({str(tmp_path)!r})",
        "store.forget(user_id='default', session_id='s')",
        "store.forget(user_id='ann', everything=True)",
    ):
        assert "restart this program" in ask(old, write), write
    assert dump(db_path) == migrated

    store.add_turns("later", chat("One more thing."))
    assert "later" in {change.session_id for change in store.changes(after=cursor)}
    assert sessions_in(store.search("sourdough", mode="keyword")) == ["s"]
    cli("check")


def test_the_first_releases_daemon_asks_for_a_restart(
    first_release, open_store, old_file, tmp_path
):
    daemon = first_release("-m", "episodestore", "watch", tmp_path, "--db", old_file)
    assert any("Watching" in line for line in daemon.stderr)
    store = open_store()
    migrated = dump(old_file)
    (tmp_path / "a.json").write_text(json.dumps(chat(*TRAVEL)))
    assert "restart this program" in next(x for x in daemon.stderr if "episodes.db" in x)
    assert dump(old_file) == migrated
    store.ingest(tmp_path)
    assert texts_of(store, "a") == list(TRAVEL)


def test_the_first_releases_mcp_server_asks_for_a_restart(first_release, open_store, old_file):
    server = first_release("-m", "episodestore", "mcp", "--db", old_file)

    def call(method, **params):
        return ask(server, {"jsonrpc": "2.0", "id": method, "method": method, "params": params})

    client = {"name": "test", "version": "1"}
    call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
    open_store()
    migrated = dump(old_file)
    result = call("tools/call", name="store_conversation", arguments={"content": BAKING[0]})[
        "result"
    ]
    assert result["isError"]
    assert "restart this program" in result["content"][0]["text"]
    assert dump(old_file) == migrated


def test_a_process_notices_that_another_has_migrated_its_file(store, db_path):
    store.add_turns("s", chat(*BAKING))
    stock_shell(db_path, "UPDATE facts SET value = value + 1 WHERE name = 'format_version'")
    before = dump(db_path)
    for call in (lambda: store.add_turns("s", chat("More.")), lambda: store.search("bread")):
        with pytest.raises(StorageError, match="restart this program"):
            call()
    assert dump(db_path) == before


def test_a_stock_shell_edits_a_migrated_file(old_file, open_store):
    open_store().close()
    edits = """DELETE FROM stored_changes; UPDATE stored_sessions SET title = 'Mine';
               CREATE TABLE mine (x); ALTER TABLE mine RENAME TO ours;"""
    titles = stock_shell(old_file, f"{edits} SELECT DISTINCT title FROM sessions")
    assert titles == [{"title": "Mine"}]


def test_rebuilt_tables_keep_rows_counters_and_all_that_hangs_on_them(
    old_file, add_step, open_store, tmp_path, cli
):
    stock_shell(old_file, "UPDATE sqlite_sequence SET seq = seq + 50")
    before, counters = kept(old_file), stock_shell(old_file, "SELECT * FROM sqlite_sequence")
    open_store(tmp_path / "new.db").close()
    add_step(".py", REBUILD_EVERY_TABLE)
    store = open_store(images={"ocr": False})
    assert kept(old_file) == before
    assert store.get_recent()[0].summary.endswith("!!")
    after = store.sql("SELECT * FROM sqlite_sequence")
    assert all(counter in after for counter in counters)
    parts = "SELECT name, sql FROM sqlite_schema WHERE name NOT GLOB '*episodes_vec*' ORDER BY 1"
    assert stock_shell(old_file, parts) == stock_shell(tmp_path / "new.db", parts)
    store.add_turns("later", chat(*TRAVEL))
    assert len(kept(old_file)["stored_changes"]) > len(before["stored_changes"])
    cli("check")


def test_a_rebuild_computes_new_columns(old_file, add_step, open_store):
    add_step(
        ".py",
        """from episodestore.storage.table_rebuilding import rebuild
def migrate(db):
    db.execute("CREATE TABLE t (a, b); INSERT INTO t VALUES (1, 2)")
    rebuild(db, "t", "CREATE TABLE t (a, c, d DEFAULT 9)", c="a + b")""",
    )
    assert open_store().sql("SELECT * FROM t") == [{"a": 1, "c": 3, "d": 9}]


def test_a_migration_that_breaks_a_reference_is_undone(old_file, add_step, open_store):
    before = dump(old_file)
    add_step(".sql", "DELETE FROM stored_users;")
    with pytest.raises(StorageError, match="break references to stored_users"):
        open_store()
    assert dump(old_file) == before


def test_a_reference_that_was_broken_by_hand_is_left_for_repair(old_file, cli):
    stock_shell(old_file, "DELETE FROM stored_sessions WHERE key = 1")
    cli("check", "--repair")
    assert version(old_file) == schema.FORMAT_VERSION


def test_a_killed_migration_leaves_the_old_file(old_file, add_step, open_store):
    before, rows = dump(old_file), kept(old_file)
    kill = "    db.cache_flush(); import os; os.kill(os.getpid(), 9)"
    add_step(".py", REBUILD_EVERY_TABLE + kill)
    script = """import sys, pathlib, episodestore, episodestore.storage.schema as schema
schema.MIGRATIONS[-1] = pathlib.Path(sys.argv[2])
episodestore.EpisodeStore(sys.argv[1])"""
    done = subprocess.run([sys.executable, "-c", script, old_file, schema.MIGRATIONS[-1]])
    assert done.returncode == -signal.SIGKILL
    assert Path(f"{old_file}-wal").stat().st_size > 100_000
    assert dump(old_file) == before
    add_step(".py", REBUILD_EVERY_TABLE)
    open_store()
    assert kept(old_file) == rows


def test_a_disk_that_fills_anywhere_leaves_the_old_file(old_file, add_step, open_store, disk):
    before = dump(old_file)
    add_step(".py", REBUILD_EVERY_TABLE)
    for writes in range(0, 2000, 29):
        disk.fault, disk.writes_left = apsw.FullError, writes
        try:
            open_store()
            break
        except StorageError as error:
            assert "disk is full" in str(error)
            assert dump(old_file) == before
    assert writes > 100
    assert version(old_file) == schema.FORMAT_VERSION


def test_processes_that_open_an_old_file_at_once_all_succeed(old_file, cli):
    started = [cli.start("stats", stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [process.wait() for process in started] == [0, 0, 0]


def test_a_hook_leaves_a_note_and_does_not_migrate(old_file, cli, tmp_path):
    said = {"role": "user", "content": " ".join(TRAVEL)}
    line = {"type": "user", "uuid": "u1", "sessionId": "trip", "message": said}
    (tmp_path / "trip.jsonl").write_text(json.dumps(line) + "\n")
    payload = {"hook_event_name": "SessionEnd", "transcript_path": str(tmp_path / "trip.jsonl")}
    before = old_file.read_bytes()
    cli("hook", input=json.dumps(payload))
    assert old_file.read_bytes() == before
    assert len(list(Path(f"{old_file}-hooks").iterdir())) == 1
    cli.start("watch", tmp_path / "inbox")
    with closing(connect(old_file, 60)) as db:
        eventually(lambda: db.execute("SELECT 1 FROM sessions WHERE id = 'trip'").get)


def test_a_read_only_old_file_is_read_through_a_copy(
    old_file, disk, open_store, tmp_path, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = old_file.read_bytes()
    disk.is_read_only = True
    store = open_store()
    for mode in ("vector", "keyword"):
        assert "neo4j" in store.search("Neo4j driver", mode=mode)[0].snippet.lower()
    assert store.sql("PRAGMA user_version") == [{"user_version": schema.FORMAT_VERSION}]
    with pytest.raises(StorageError, match=f"{old_file} is read-only"):
        store.add_turns("s", chat("More."))
    assert len(store.get_sessions()) == 1
    assert list(tmp_path.iterdir()) == []
    store.close()
    assert old_file.read_bytes() == before
