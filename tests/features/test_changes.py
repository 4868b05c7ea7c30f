"""The change feed misses nothing, shows one user only, and says so when a cursor is no good."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest

from episodestore import EpisodeStoreError, ExpiredCursorError, InvalidInputError
from episodestore.features.feed import pages
from support import BAKING, DATABASE, TRAVEL, chat, stock_shell


def told(changes):
    return [(change.kind, change.episode_id) for change in changes]


def newest_cursor(store, **user):
    return list(store.changes(**user))[-1].cursor


def drop_all_but(db_path, count):
    newest = "(SELECT max(number) FROM stored_changes)"
    stock_shell(db_path, f"DELETE FROM stored_changes WHERE number <= {newest} - {count};")


@pytest.fixture
def first(store):
    return store.add_episode("s1", chat(*DATABASE))


def test_it_begins_with_every_present_episode(store, first):
    gone = store.add_episode("s2", chat(*BAKING))
    last = store.add_episode("s3", chat(*TRAVEL))
    store.forget(user_id="default", episode_id=gone.id)
    assert told(store.changes()) == [("added", first.id), ("added", last.id)]


def test_changes_come_in_commit_order(store, first):
    cursor = newest_cursor(store)
    second = store.add_episode("s2", chat(*BAKING, at="2020-01-01"))
    store.update_session("s1", project="graph")
    store.forget(user_id="default", session_id="s2")
    changes = list(store.changes(after=cursor))
    assert told(changes) == [
        ("added", second.id),
        ("updated", second.id),  # it got its vectors
        ("updated", first.id),
        ("deleted", second.id),
    ]
    assert (changes[-1].user_id, changes[-1].session_id) == ("default", "s2")
    assert abs(datetime.now(UTC) - changes[0].changed_at) < timedelta(hours=1)
    assert list(store.changes(after=changes[-1].cursor)) == []


@pytest.mark.parametrize("change", [{"project": "p"}, {"title": "t"}, {"metadata": {"a": 1}}])
def test_a_change_of_session_updates_its_episodes_and_a_repeat_does_not(store, first, change):
    second = store.add_episode("s1", chat(*BAKING))
    cursor = newest_cursor(store)
    store.update_session("s1", **change)
    changes = list(store.changes(after=cursor))
    assert sorted(told(changes)) == sorted([("updated", first.id), ("updated", second.id)])
    store.update_session("s1", **change)
    assert list(store.changes(after=changes[-1].cursor)) == []


def test_new_turns_are_one_update(store):
    (episode,) = store.add_turns("s1", chat(*DATABASE[:2]))
    cursor = newest_cursor(store)
    store.add_turns("s1", chat(*DATABASE[2:]))
    assert told(store.changes(after=cursor)) == [("updated", episode.id)]


def test_moving_to_another_model_updates_every_episode(store, first, cli, monkeypatch):
    cursor = newest_cursor(store)
    monkeypatch.setenv("EPISODES_EMBEDDING_PASSAGE_PREFIX", "passage: ")
    cli("reindex")
    assert told(store.changes(after=cursor)) == [("updated", first.id)]


def test_an_import_gives_one_entry_an_episode_until_vectors_come(open_store, tmp_path):
    store = open_store(embedding={"model": str(tmp_path / "missing")}, episodes={"max_turns": 4})
    path = tmp_path / "chat.json"
    path.write_text(json.dumps({"title": "Plans", "messages": chat(*DATABASE, *BAKING)}))
    store.ingest(path, project="home")
    assert store.sql("SELECT kind FROM stored_changes") == [{"kind": "added"}] * 2


def test_every_cursor_resumes_even_in_the_opening_list(store, first, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    second, third = (store.add_episode("s2", chat(*texts)) for texts in (BAKING, TRAVEL))
    cursor = next(store.changes()).cursor
    store.forget(user_id="default", episode_id=first.id)
    fourth = store.add_episode("s3", chat("And one more thing."))
    rest = list(store.changes(after=cursor))
    assert told(rest) == [
        *[("added", second.id), ("added", third.id)],
        *[("deleted", first.id), ("added", fourth.id), ("updated", fourth.id)],
    ]
    for index, change in enumerate(rest, 1):
        assert list(store.changes(after=change.cursor)) == rest[index:]


def test_a_user_sees_only_their_own_changes_down_to_being_forgotten(store):
    alice = store.for_user("alice")
    episode = alice.add_episode("s1", chat(*DATABASE))
    cursor = newest_cursor(alice)
    store.add_episode("s1", chat(*BAKING), user_id="bob")
    assert told(alice.changes()) == [("added", episode.id)]
    alice.forget(everything=True)
    (change,) = alice.changes(cursor)
    assert (change.kind, change.user_id, change.session_id) == ("deleted", "alice", "")
    assert change.episode_id == episode.id
    named = store.sql("SELECT DISTINCT user_id, session_id FROM changes WHERE user_id != 'bob'")
    assert named == [{"user_id": f"sha256:{sha256(b'alice').hexdigest()}", "session_id": ""}]
    assert list(store.changes()) == []
    with pytest.raises(InvalidInputError, match="another user"):
        store.changes("bob", cursor)


def test_a_stock_shell_feeds_it_too_and_it_holds_no_text(store, first, db_path):
    cursor = newest_cursor(store)
    stock_shell(db_path, "UPDATE stored_turns SET content = 'Neo4j!' WHERE position = 1;")
    assert told(store.changes(after=cursor)) == [("updated", first.id)]
    assert "neo4j" not in str(stock_shell(db_path, "SELECT * FROM stored_changes;")).lower()


def test_a_cursor_expires_only_when_its_own_changes_were_dropped(store, first, db_path):
    cursor = newest_cursor(store)
    store.add_episode("s1", chat(*BAKING), user_id="bob")
    drop_all_but(db_path, 1)
    store.update_session("s1", project="one")
    assert told(store.changes(after=cursor)) == [("updated", first.id)]
    store.update_session("s1", project="two")
    drop_all_but(db_path, 1)
    with pytest.raises(ExpiredCursorError, match="too old"):
        store.changes(after=cursor)
    assert told(store.changes()) == [("added", first.id)]


def test_the_setting_bounds_the_feed(open_store):
    store = open_store(changes={"keep": 3})
    store.add_episode("s1", chat(*DATABASE))
    cursor = newest_cursor(store)
    for number in range(4):
        store.update_session("s1", project=str(number))
    assert len(store.sql("SELECT * FROM stored_changes")) == 3
    with pytest.raises(ExpiredCursorError):
        store.changes(after=cursor)


def test_a_consumer_that_falls_behind_while_following_is_told(store, first, db_path):
    following = store.changes(after=newest_cursor(store), follow=True)
    store.add_episode("s2", chat(*BAKING))
    drop_all_but(db_path, 1)
    with pytest.raises(ExpiredCursorError):
        next(following)


def test_a_restored_backup_refuses_cursors_from_its_lost_future(
    store, first, open_store, db_path, tmp_path
):
    stock_shell(db_path, f".backup {tmp_path / 'backup.db'}")
    store.add_episode("s2", chat(*BAKING))
    cursor = newest_cursor(store)
    restored = open_store(tmp_path / "backup.db")
    for _ in range(3):  # also once it has handed out the same numbers again
        with pytest.raises(ExpiredCursorError, match="backup"):
            restored.changes(after=cursor)
        restored.add_episode("s3", chat(*TRAVEL))
    with pytest.raises(InvalidInputError, match="another file"):
        open_store(tmp_path / "other.db").changes(after=cursor)


@pytest.mark.parametrize("bad", [{"after": "7"}, {"after": 7}, {"after": ""}, {"follow": "yes"}])
def test_bad_arguments_are_refused_at_the_call(store, bad):
    with pytest.raises(EpisodeStoreError, match="must be"):
        store.changes(**bad)


def test_a_paused_consumer_holds_no_transaction(store, first, db_path):
    store.add_episode("s2", chat(*BAKING))
    paused = store.changes()
    next(paused)
    store.update_session("s1", project="graph")
    assert stock_shell(db_path, "PRAGMA wal_checkpoint(TRUNCATE);")[0]["busy"] == 0


def test_the_command_follows_other_processes(store, first, cli):
    follower = cli.start("changes", "--follow", "--all-users", stdout=subprocess.PIPE)
    opening = json.loads(follower.stdout.readline())
    assert (opening["kind"], opening["episode_id"]) == ("added", first.id)
    episode = store.add_episode("s1", chat(*BAKING), user_id="bob")
    later = json.loads(follower.stdout.readline())
    assert (later["kind"], later["user_id"], later["episode_id"]) == ("added", "bob", episode.id)

    resumed = cli("changes", "--all-users", "--after", opening["cursor"]).stdout
    assert json.loads(resumed.splitlines()[0]) == later
    assert len(cli("changes").stdout.splitlines()) == 1
    assert "cursor" in cli("changes", "--after", "junk", status=1).stderr
