"""The API and imports know a message by its id, and a file by its signature, in the same way."""

import json
import sqlite3
from contextlib import closing

import pytest

from support import chat, texts_of

# What the first release made of the default settings, in UTC.
RELEASED_SETTINGS_DIGEST = -2556177036481652760


def versions(*texts):
    return [{"role": "assistant", "content": text, "id": "message-1"} for text in texts]


@pytest.fixture(params=["call", "import"])
def add(request, store, tmp_path):
    def by_import(turns):
        file = tmp_path / "chat.json"
        file.write_text(json.dumps({"session_id": "s", "turns": [opening, *turns]}))
        assert not store.ingest(file).errors

    def by_call(turns):
        store.add_turns("s", [opening, *turns])

    opening = {"role": "user", "content": "Go", "id": "message-0"}
    return by_import if request.param == "import" else by_call


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(
    "texts",
    [("One two", "One two"), ("One", "One two"), ("One two", "One"), ("O", "One two", "One")],
)
def test_a_message_with_an_id_is_kept_once_in_its_longest_form(store, add, texts, at_once):
    for turns in [versions(*texts)] if at_once else map(versions, texts):
        add(turns)
    assert texts_of(store, "s") == ["Go", "One two"]


@pytest.mark.parametrize("calls", [[("One", "Two")], [("One",), ("Two",)]])
def test_a_call_passes_over_other_text_under_a_known_id(store, caplog, calls):
    for texts in calls:
        store.add_turns("s", versions(*texts))
    assert texts_of(store, "s") == ["One"]
    assert "the session has that id, with other text" in caplog.text


def test_a_call_can_extend_any_version_that_an_import_stored(store, tmp_path):
    file = tmp_path / "chat.json"
    file.write_text(json.dumps({"session_id": "s", "turns": versions("One", "Two")}))
    store.ingest(file)
    store.add_turns("s", versions("One more"))
    assert texts_of(store, "s") == ["One more", "Two"]


def test_a_callers_turn_without_an_id_is_always_new(store):
    store.add_turns("s", chat("Yes"))
    store.add_turns("s", chat("Yes") * 2)
    assert texts_of(store, "s") == ["Yes"] * 3


def test_a_caller_may_store_a_forgotten_turn_again(store):
    store.add_episode("s", chat("Stays"))
    store.forget(user_id="default", episode_id=store.add_episode("s", versions("One")).id)
    store.add_turns("s", versions("One"))
    assert texts_of(store, "s") == ["Stays", "One"]


def test_a_file_has_the_signature_that_the_first_release_gave_it(store, db_path, tmp_path):
    file = tmp_path / "chat.txt"
    file.write_text("User: Hi")
    store.ingest(file)
    store.close()
    with closing(sqlite3.connect(db_path)) as db:
        (stored,) = db.execute("SELECT signature FROM stored_files").fetchone()
    was = file.stat()
    assert stored == f"{was.st_size} {was.st_mtime_ns} {was.st_ctime_ns} {RELEASED_SETTINGS_DIGEST}"


@pytest.mark.parametrize("texts", [("The refund is $50", "The refund is $5"), ("One", "Two")])
@pytest.mark.parametrize("at_once", [True, False])
def test_other_or_shorter_text_under_a_known_id_is_reported(store, caplog, texts, at_once):
    for turns in [versions(*texts)] if at_once else map(versions, texts):
        store.add_turns("s", turns)
    assert texts_of(store, "s") == [texts[0]]
    assert "'message-1'" in caplog.text


@pytest.mark.parametrize("second", ["second", "fir"])
def test_a_pipe_reports_other_or_shorter_text_under_a_known_id(cli, second):
    lines = "".join(json.dumps(turn) + "\n" for turn in versions("first", second))
    assert "'message-1'" in cli("ingest", "-", "--session", "s", input=lines).stderr


def test_an_import_notes_shorter_text_under_a_known_id(store, tmp_path):
    for text in ("The refund is $50", "The refund is $5"):
        (tmp_path / "a.json").write_text(json.dumps({"session_id": "s", "turns": versions(text)}))
        report = store.ingest(tmp_path)
    assert "a longer stored turn" in report.notes[-1].reason
