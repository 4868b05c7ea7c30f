"""Other programs' databases are read while in use, left as they were, and read only where new."""

import json
import random
from contextlib import closing
from datetime import UTC

import apsw
import pytest
from reading_kit import jsonl, read, read_path, write, zipped
from reading_samples import OTHER_SESSION, SESSION, START_MS, TIME, cursor, text, tool_use
from test_read_mangled import check, mangled, retyped

from episodestore import readers
from episodestore.errors import UnreadableError
from episodestore.readers import databases
from episodestore.readers.interface import ReadOptions


class Cursor:
    NAME = "state.vscdb"
    TABLES = "CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"

    def __init__(self, folder, journal="wal"):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / self.NAME
        self.db = apsw.Connection(str(self.path))
        self.db.pragma("journal_mode", journal)
        self.db.execute(self.TABLES)

    def put(self, key, value):
        self.db.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(value)))

    def save(self, id, *said, parent=None):
        """The user and the assistant take turns. The rows' order is not the chat's."""
        for number, words in reversed(list(enumerate(said))):
            bubble = words if isinstance(words, dict) else {"type": 1 + number % 2, "text": words}
            self.put(
                f"bubbleId:{id}:{number}", {"bubbleId": str(number), "createdAt": TIME} | bubble
            )
        chat = {
            "name": "Bread",
            "fullConversationHeadersOnly": [{"bubbleId": str(n)} for n in range(len(said))],
            "workspaceIdentifier": {"uri": {"path": "/home/ann/shop"}},
            "subagentInfo": {"parentComposerId": parent},
        }
        self.put(f"composerData:{id}", chat)


class OpenCode(Cursor):
    NAME = "opencode.db"
    TABLES = """
        CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, time_created);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, data);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id, data)"""

    def save(self, id, *said, parent=None):
        row = (id, parent, "/home/ann/shop", "Bread", START_MS)
        self.db.execute("INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?, ?)", row)
        for number, words in reversed(list(enumerate(said))):
            key, role = f"{id}-{number}", json.dumps({"role": ("user", "assistant")[number % 2]})
            self.db.execute(
                """INSERT OR IGNORE INTO message VALUES (?, ?, ?, ?);
                   INSERT INTO part VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET data = excluded.data""",
                (key, id, START_MS + number, role, key, key, json.dumps(text(words))),
            )


@pytest.fixture(params=[Cursor, OpenCode])
def program(request, tmp_path):
    running = request.param(tmp_path / "its folder #1")
    running.save(SESSION, "How long?", "Two hours")
    running.save(OTHER_SESSION, "Trains?", "At ten.")
    yield running
    running.db.close()


def stored(store, session=SESSION):
    return [turn.content for episode in store.get_episodes(session) for turn in episode.turns]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_the_chat_that_changed_is_read_again(program):
    first = read_path(program.path)
    assert [(c.title, c.project) for c in first.conversations] == [("Bread", "shop")] * 2
    assert read_path(program.path, first.bookmark).messages == []
    program.save(SESSION, "How long?", "Two hours or more.")
    second = read_path(program.path, first.bookmark)
    assert second.said == [("user", "How long?"), ("assistant", "Two hours or more.")]


def test_a_change_that_is_only_in_the_wal_is_imported_once(program, store):
    store.ingest(program.path.parent)
    before = program.path.stat().st_mtime_ns
    program.save(SESSION, "How long?", "Two hours or more.", "Thanks.")
    report = store.ingest(program.path.parent)
    assert program.path.stat().st_mtime_ns == before
    assert stored(store) == ["How long?", "Two hours or more.", "Thanks."]
    assert not report.skipped
    assert not report.errors


def test_a_forgotten_chat_does_not_return_when_it_goes_on(program, store):
    store.ingest(program.path)
    store.forget(user_id="default", session_id=SESSION)
    program.save(SESSION, "How long?", "Two hours", "Thanks.")
    store.ingest(program.path)
    assert stored(store) == ["Thanks."]


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_database_at_rest_is_left_as_it_was(program, journal):
    program.db.pragma("journal_mode", journal)
    program.db.close()
    before = contents(program.path.parent)
    assert len(read_path(program.path).messages) == 4
    assert contents(program.path.parent) == before


def test_no_lock_is_held_between_conversations(program):
    findings = readers.read(program.path, ReadOptions(UTC))
    next(findings)
    program.save("third", "Hi")
    assert program.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").get == (0, 0, 0)


def test_a_writers_open_transaction_is_neither_seen_nor_waited_for(program):
    with program.db:
        program.save("third", "Hi")
        assert len(read_path(program.path).conversations) == 2


def test_a_locked_database_is_reported(program, monkeypatch):
    monkeypatch.setattr(databases, "_PATIENCE_MS", 1)
    program.db.execute("PRAGMA journal_mode = delete; BEGIN EXCLUSIVE").fetchall()
    with pytest.raises(UnreadableError, match="locked by its program"):
        read_path(program.path)


def test_subagents_are_read_only_when_asked_for(program):
    program.save("third", "Hi", parent=SESSION)
    assert len(read_path(program.path).conversations) == 2
    assert read_path(program.path, subagents=True).conversations[2].parent_id == SESSION


def test_a_copy_is_known_by_its_content_but_not_read_inside_a_zip(program, tmp_path):
    program.db.close()
    assert len(read(tmp_path, program.path.read_bytes(), "copy").messages) == 4
    packed = read(tmp_path, zipped({program.NAME: program.path.read_bytes()}))
    assert "unpack it first" in packed.reasons("failed")[0]


def test_mangled_databases(program, tmp_path):
    program.db.close()
    chance, data = random.Random(program.NAME), program.path.read_bytes()
    for _ in range(60):
        check(tmp_path, mangled(data, chance))
        place = chance.choice([place for place, byte in enumerate(data) if byte])
        check(tmp_path, data[:place] + chance.randbytes(1) + data[place + 1 :])


FAILED_CALL = {
    "type": 2,
    "toolFormerData": {
        "name": "run_terminal_command_v2",
        "params": json.dumps({"command": "make"}),
        "result": json.dumps({"output": "no rule", "exitCode": 2}),
    },
}


def test_bubbles_with_fields_of_the_wrong_type(tmp_path):
    chance, editor = random.Random(1), Cursor(tmp_path)
    with closing(editor.db), editor.db:
        for number in range(100):
            editor.save(number, "Fix it.", FAILED_CALL)
            key = chance.choice([f"composerData:{number}", f"bubbleId:{number}:1"])
            value = editor.db.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).get
            editor.put(key, retyped(json.loads(value), chance))
    assert len(read_path(editor.path).conversations) > 50


STAMP = "<timestamp>Friday, Mar 14, 2025, 8:59 AM (UTC)</timestamp>"


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize(("name", "start"), [(SESSION, 1), (SESSION, 2), ("a", 0), ("a", 2)])
def test_cursors_log_may_be_renamed_or_lose_its_start(tmp_path, store, name, start, forgets):
    said = ["Go on.", "Read it.", "Go on.", "Fixed it.", "Go on.", "Tested it.", "Go on.", "New."]
    log = [cursor(("user", "assistant")[n % 2], text(words)) for n, words in enumerate(said)]
    store.ingest(write(tmp_path, jsonl(*log[:6]), f"{SESSION}.jsonl"))
    if forgets:
        store.forget(user_id="default", session_id=SESSION)
    store.ingest(write(tmp_path, jsonl(*log[start:]), f"{name}.jsonl"))
    (session,) = store.get_sessions()
    assert stored(store, session.id) == said[6 * forgets :]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_chat_in_both_cursors_log_and_its_database_is_stored_once(tmp_path, store, order):
    editor = Cursor(tmp_path)
    with closing(editor.db):
        editor.save(SESSION, "Fix it.", "Looking.", FAILED_CALL, "Done.")
    log = jsonl(
        cursor("user", text(f"{STAMP}\n<user_query>\nFix it.\n</user_query>")),
        cursor("assistant", text("Looking.\n\n[REDACTED]"), tool_use("Shell", command="make")),
        cursor("assistant", text("Done.")),
    )
    for path in order([write(tmp_path, log, f"{SESSION}.jsonl"), editor.path]):
        store.ingest(path)
    assert stored(store) == ["Fix it.", "Looking.", "Shell make\nFailed: no rule", "Done."]
    assert len(store.get_sessions()) == 1
    assert store.ingest(write(tmp_path, log, "renamed.jsonl")).turns.added == 0


@pytest.mark.parametrize("name", ["other.db", "other", "opencode.db"])
def test_another_store_is_passed_over_with_a_hint(tmp_path, open_store, name):
    with open_store(tmp_path / name) as other:
        other.add_turns("s", [{"role": "user", "content": "Hi"}])
    store = open_store()
    assert "episode-store merge" in str(store.ingest(tmp_path / name).skipped[0])
    assert store.get_sessions() == []
