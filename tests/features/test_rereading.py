"""What the first release imported is read again by today's readers, on request."""

import json

import pytest

from support import chat, eventually, texts_of

# The first release gave the second speaker's words to the first.
CAPTIONS = """WEBVTT

1
00:00:01.000 --> 00:00:04.000
Ann Lee: The {0} survey is done.

2
00:00:05.000 --> 00:00:08.000
bob | ops (he/him): I will file the {0} report.

3
00:00:09.000 --> 00:00:12.000
Ann Lee: Thanks for the {0} work.
"""
SPEAKERS = ["Ann Lee", "bob | ops (he/him)", "Ann Lee"]
PLAIN = "User: How deep does kelp grow?\nAssistant: Down to thirty metres.\n"


@pytest.fixture
def old(first_release, db_path):
    """Runs a command of the first release on the test's store."""

    def run(*words):
        process = first_release("-m", "episodestore", *words, "--db", db_path)
        return process.communicate()[1]

    return run


def meeting(folder, subject):
    (path := folder / f"{subject}.vtt").write_text(CAPTIONS.format(subject))
    return path


def speakers(store, session_id, user_id="default"):
    query = "SELECT name FROM turns WHERE session_id = ? AND user_id = ? ORDER BY position"
    return [row["name"] for row in store.sql(query, [session_id, user_id])]


def test_old_imports_are_named_and_then_read_better(old, cli, open_store, tmp_path):
    path = meeting(tmp_path, "kelp")
    (tmp_path / "plain.txt").write_text(PLAIN)
    old("ingest", tmp_path, "--user", "ann", "--project", "sea")
    store = open_store()
    assert speakers(store, "kelp", "ann") != SPEAKERS
    store.update_session("kelp", user_id="ann", title="Mine", metadata={"room": 4})
    plain = store.get_episodes("plain", user_id="ann")
    for done in (cli("status"), cli("files", "--user", "ann")):
        assert str(path) in done.stdout
        assert "episode-store reread" in done.stdout + done.stderr

    assert "renewed 1 session" in cli("reread").stdout
    assert speakers(store, "kelp", "ann") == SPEAKERS
    assert store.get_episodes("plain", user_id="ann") == plain
    (session,) = (each for each in store.get_sessions("ann") if each.id == "kelp")
    assert (session.title, session.project, session.metadata["room"]) == ("Mine", "sea", 4)
    assert cli.json("status")["outdated_files"] == []
    path.touch()
    assert store.ingest(tmp_path, user_id="ann").turns.added == 0
    cli("check")


def test_it_asks_before_it_drops_a_turn_that_the_file_lacks(old, cli, open_store, tmp_path):
    path = meeting(tmp_path, "kelp")
    meeting(tmp_path, "reef")
    old("ingest", tmp_path)
    store = open_store()
    store.add_turns("kelp", chat("Added by hand."))
    assert "Added by hand." in cli("reread", status=1).stderr
    assert texts_of(store, "kelp")[-1] == "Added by hand."
    assert speakers(store, "reef") == SPEAKERS
    assert cli.json("status")["outdated_files"] == [str(path)]
    cli("reread", input="y\n")
    assert speakers(store, "kelp") == SPEAKERS


def test_nothing_forgotten_returns(old, cli, open_store, tmp_path):
    meeting(tmp_path, "zebrafish")
    meeting(tmp_path, "kelp")
    old("ingest", tmp_path)
    old("forget", "--session", "zebrafish", "--user", "default", "--yes")
    cli("reread", "--yes")
    store = open_store()
    assert [session.id for session in store.get_sessions()] == ["kelp"]
    assert speakers(store, "kelp") == SPEAKERS
    assert cli.json("status")["outdated_files"] == []


@pytest.mark.parametrize("by", ["watch", "reread"])
def test_a_file_that_gave_nothing_is_tried_again(old, cli, open_store, tmp_path, by):
    # Two records on one line, which was no JSON to the first release.
    (tmp_path / "glued.jsonl").write_text("".join(map(json.dumps, chat("Kelp?", "Kelp."))) + "\n")
    old("ingest", tmp_path)
    store = open_store()
    assert store.get_sessions() == []
    cli.start("watch", tmp_path) if by == "watch" else cli("reread")
    eventually(store.get_sessions)
    assert texts_of(store, "glued") == ["Kelp?", "Kelp."]
