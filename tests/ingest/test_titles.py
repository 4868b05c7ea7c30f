"""Every session has a title that says something, and is found and forgotten with it."""

import json

import pytest

from episodestore.ingest import pending
from support import BAKING, chat, sessions_in, stock_shell

PLAN = "Implement the following plan:\n\n# Plan: Expire old sessions\n\nThey never end today."
MEETING = """WEBVTT

00:00:01.000 --> 00:00:03.000
<v Ana>The coffee machine is broken.

00:00:04.000 --> 00:00:09.000
<v Raj>The invoices are late again.
"""


def titles(store):
    return [session.title for session in store.get_sessions()]


def found(store, word):
    return sessions_in(store.search(word, mode="keyword"))


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ([PLAN], "Expire old sessions"),
        (["Hi!", "Hello, how are you?", "Thanks. Why is my loaf dense?"], "Why is my loaf dense?"),
        (["👍"], "👍"),
    ],
)
def test_the_first_request_stands_in_however_the_turns_come(store, said, title):
    store.add_turns("at once", chat(*said))
    store.add_episode("one episode", chat(*said))
    for turn in chat(*said):
        store.add_turns("one by one", [turn])
    assert titles(store) == [title] * 3


def test_a_tools_trace_gives_way_to_the_users_request(store):
    store.add_turns("a", [{"role": "tool", "content": "Bash ls photos"}])
    store.add_turns("a", chat(PLAN))
    assert titles(store) == ["Expire old sessions"]


def test_a_callers_title_wins_even_an_empty_one(store):
    store.add_turns("a", chat(*BAKING))
    store.update_session("a", title="")
    store.add_turns("a", chat(PLAN))
    assert titles(store) == [None]


def test_a_meeting_is_named_found_and_forgotten_by_its_files_name(store, db_path, tmp_path):
    (file := tmp_path / "Zanzibar budget.vtt").write_text(MEETING)
    store.ingest(file)
    (session,) = store.get_sessions()
    assert session.title == "Zanzibar budget"
    assert found(store, "zanzibar") == [session.id]
    store.forget(user_id="default", session_id=session.id)
    assert store.sql("SELECT rowid FROM episodes_fts WHERE episodes_fts MATCH 'zanzibar'") == []
    assert b"zanzibar" not in db_path.read_bytes()


def test_a_chat_is_found_by_its_files_name_unless_a_program_gave_it(store, tmp_path):
    messages = chat(*BAKING)
    for name in ("conversations", "quokka-notes"):
        messages += chat("And what about rye?", "It needs more water.")
        file = tmp_path / f"{name}.json"
        file.write_text(json.dumps({"id": "a", "messages": messages}))
        store.ingest(file)
        assert found(store, "conversations") == []
    assert found(store, "quokka") == ["a"]


def test_an_upgrade_mends_old_stand_ins_only(store, db_path):
    for name in ("blank", "poor"):
        store.add_turns(name, chat(PLAN))
    store.add_turns("given", chat(PLAN), title="Mine")
    stock_shell(
        db_path,
        """UPDATE stored_sessions SET title = NULL, title_rank = 0 WHERE id = 'blank';
           UPDATE stored_sessions SET title = 'Implement the following plan:' WHERE id = 'poor';
           INSERT INTO chores (name) VALUES ('entitle')""",
    )
    list(pending.in_steps(store._core))
    assert sorted(titles(store)) == ["Expire old sessions", "Expire old sessions", "Mine"]
