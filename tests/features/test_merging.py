"""`merge` takes in another store, and what either has forgotten stays forgotten."""

import json
import lzma
import os
import re

import pytest
from click.testing import CliRunner

from episodestore.cli import main
from freeze_release import RELEASED
from support import BAKING, DATABASE, TRAVEL, chat, texts_of

AT = "2025-01-01T09:00:00Z"
TURNS = (
    "SELECT user_id, session_id, position, name, content, created_at FROM turns ORDER BY 1, 2, 3"
)


@pytest.fixture
def other_path(tmp_path_factory):
    return tmp_path_factory.mktemp("laptop") / "episodes.db"


@pytest.fixture
def other(open_store, other_path):
    return open_store(other_path)


@pytest.fixture
def merge(cli, other_path):
    return lambda *words, **keywords: cli("merge", other_path, *words, **keywords)


def transcript(path, texts, modified):
    speakers = ("User", "Assistant")
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{speakers[n % 2]}: {text}\n" for n, text in enumerate(texts)))
    os.utime(path, (modified, modified))
    return path


def test_users_stay_apart_and_a_second_merge_adds_only_what_is_new(store, other, merge):
    store.add_turns("s", chat(*TRAVEL, at=AT), user_id="bob")
    episode = other.add_episode("s", chat(*BAKING, at=AT), {"topic": "Bread"}, user_id="ann")
    other.add_turns("s", chat(*DATABASE[:2], at=AT), title="Graphs", project="shop")
    merge()
    assert store.get_episode(episode.id, user_id="ann") == episode
    assert store.get_sessions() == other.get_sessions()
    assert store.search("sourdough", user_id="ann", mode="vector")
    other.add_turns("s", chat(*DATABASE[2:], at=AT))
    assert json.loads(merge("--json").stdout)["turns"]["added"] == 2
    held = {user: tuple(texts_of(store, "s", user_id=user)) for user in store.users()}
    assert held == {"ann": BAKING, "bob": TRAVEL, "default": DATABASE}


def test_a_file_of_the_first_release_is_taken_in_and_not_changed(
    store, open_store, other_path, merge
):
    other_path.write_bytes(old := lzma.decompress((RELEASED / "format-1.xz").read_bytes()))
    merge()
    assert json.loads(merge("--json").stdout)["turns"]["added"] == 0
    assert (list(other_path.parent.iterdir()), other_path.read_bytes()) == ([other_path], old)
    assert store.sql(TURNS) == open_store(other_path).sql(TURNS) != []


def test_it_asks_before_it_deletes_what_the_other_forgot(store, other, merge, db_path):
    for each in (store, other):
        each.add_episode("s", chat("The zebrafish code is 4711.", "Noted.", at=AT), user_id="ann")
        each.add_episode("s", chat(*BAKING, at=AT), user_id="ann")
    store.add_episode("s", chat("The walrus code is 1234.", "Noted.", at=AT), user_id="bob")
    store.add_episode("later", chat("A new code.", "Noted."), user_id="ann")
    other.add_turns("new", chat(*TRAVEL))
    other.forget(user_id="ann", episode_id=other.get_episodes("s", user_id="ann")[0].id)
    before = store.sql(TURNS)
    assert re.search(r"ann: s .*\(2 turns\)", merge(status=1).stderr)
    assert store.sql(TURNS) == before
    merge(input="y\n")
    assert tuple(texts_of(store, "s", user_id="ann")) == BAKING
    assert len(store.sql(TURNS)) == len(before) - 2 + len(TRAVEL)
    store.close()
    assert b"zebrafish" not in db_path.read_bytes()


@pytest.mark.parametrize("forgetter", ["store", "other"])
def test_a_transcript_without_times_is_known_on_both_machines(
    store, other, merge, tmp_path, forgetter
):
    for name, texts in (("bread", BAKING), ("trip", TRAVEL)):
        store.ingest(transcript(tmp_path / "desk" / f"{name}.txt", texts, 1.7e9))
        other.ingest(transcript(tmp_path / "lap" / f"{name}.txt", texts, 1.71e9))
    {"store": store, "other": other}[forgetter].forget(user_id="default", session_id="bread")
    merge("--yes")
    assert tuple(row["content"] for row in store.sql(TURNS)) == TRAVEL


def test_namesakes_are_matched_by_their_turns(store, other, merge, tmp_path):
    paths = [
        transcript(tmp_path / str(number) / "chat.txt", texts, 1.7e9)
        for number, texts in enumerate((BAKING, TRAVEL, DATABASE))
    ]
    for each, own in ((store, paths[:2]), (other, paths[::-1])):
        for path in own:
            each.ingest(path)
    for added in (len(DATABASE), 0):
        assert json.loads(merge("--json").stdout)["turns"]["added"] == added


def test_what_the_other_forgot_does_not_come_in_later(store, other, merge, tmp_path):
    for name, texts in (("whole", BAKING), ("part", TRAVEL)):
        turns = chat(*texts[:2], at=AT) + chat(*texts[2:], at="2025-02-01T09:00:00Z")
        (tmp_path / f"{name}.json").write_text(json.dumps({"session_id": name, "turns": turns}))
    other.ingest(tmp_path)
    other.forget(user_id="default", session_id="whole")
    other.forget(user_id="default", before="2025-01-15")
    merge()
    rows = store.sql("SELECT count(*) FROM stored_sessions")
    merge()
    assert store.sql("SELECT count(*) FROM stored_sessions") == rows
    store.ingest(tmp_path)
    assert tuple(row["content"] for row in store.sql(TURNS)) == TRAVEL[2:]


def test_a_user_who_was_forgotten_here_does_not_return(store, other, merge):
    for each in (store, other):
        each.add_turns("s", chat(*BAKING, at=AT), user_id="ann")
    store.forget(user_id="ann", everything=True)
    merge()
    assert store.sql("SELECT id FROM stored_users") == [{"id": None}]
    assert len(texts_of(other, "s", user_id="ann")) == len(BAKING)


def test_only_another_store_can_be_merged(store, db_path, tmp_path):
    (tmp_path / "notes.db").write_text("Not a database, though long enough to have a header. " * 9)
    causes = {db_path: "own file", tmp_path / "no.db": "no store", tmp_path / "notes.db": "not an"}
    for path, cause in causes.items():
        done = CliRunner().invoke(main, ["merge", str(path), "--db", str(db_path)])
        assert (done.exit_code, cause in done.stderr) == (1, True), done.stderr
    assert not (tmp_path / "no.db").exists()


def test_ingest_passes_a_store_over_with_a_hint(store, other, other_path):
    other.add_turns("s", chat(*BAKING), user_id="ann")
    other.close()
    (note,) = store.ingest(other_path).skipped
    assert "episode-store merge" in note.reason
    assert store.users() == []
