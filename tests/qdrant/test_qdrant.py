"""Syncing and searching, on the client's local mode or, when QDRANT_URL is set, on that server."""

import os
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from episodestore import InvalidInputError
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in, stock_shell

qdrant_client = pytest.importorskip("qdrant_client")

from episodestore.qdrant import QdrantError, QdrantMirror, Synced, points  # noqa: E402

SERVER = os.environ.get("QDRANT_URL")
NOW = "2024-06-10T12:00:00"
EVERYTHING = "What did we discuss since 2020?"


@contextmanager
def raw_client(target):
    key = os.environ.get("QDRANT_API_KEY")
    where = {"url": SERVER, "api_key": key} if SERVER else {"path": str(target)}
    with closing(qdrant_client.QdrantClient(**where)) as client:
        yield client


@pytest.fixture
def collection(home, monkeypatch):
    name = f"test-{uuid.uuid4().hex}"
    monkeypatch.setenv("EPISODES_QDRANT_COLLECTION", name)
    yield name
    if SERVER:
        with raw_client(SERVER) as client:
            client.delete_collection(name)


@pytest.fixture
def target(tmp_path, collection):
    return SERVER or tmp_path / "qdrant"


@pytest.fixture
def mirror(target):
    with QdrantMirror(target) as opened:
        yield opened


@pytest.fixture
def filled(store):
    named = [turn | {"name": "Ann"} for turn in chat(*BAKING, at="2024-05-02")]
    late = chat("I bought getUserById in src/app/users.py, and 我们的数据库很慢.", at="2024-06-09")
    store.add_episode("db", chat(*DATABASE, at="2024-03-01"), {"tier": 2.0}, project="graph")
    store.update_session("db", title="Graph trouble", metadata={"tier": 1, "team": {"a": [1]}})
    store.add_episode("bread", named, {"sentiment": "positive"})
    store.add_episode(
        "trip", chat(*TRAVEL[:2], at="2024-04-01") + chat(*TRAVEL[2:], at="2024-06-01")
    )
    store.add_episode("code", late)
    store.add_episode("secret", chat(*DATABASE, at="2024-03-01"), user_id="bob")
    return store


def mirrored(mirror, user_id=None):
    return {result.episode.id: result.episode for result in mirror.search(EVERYTHING, user_id, 99)}


def present(store, user_id=None):
    return {episode.id: episode for episode in store.get_recent(user_id, 99)}


def test_the_collection_follows_the_file_and_a_repeat_sends_nothing(filled, mirror):
    assert mirror.sync(filled) == Synced(sent=5)
    assert mirror.sync(filled) == Synced()
    filled.update_session("trip", project="holiday")
    filled.add_turns("new", chat("One more thing."))
    filled.forget(user_id="default", session_id="db")
    filled.forget(user_id="bob", everything=True)
    assert mirror.sync(filled) == Synced(sent=2, deleted=2)
    assert mirrored(mirror) == present(filled)
    assert mirrored(mirror, "bob") == {}


def test_results_are_the_files_own(filled, mirror):
    filled.add_episode("gate", chat("Which port does the gateway use?", at="2024-02-01"))
    filled.add_episode("gate", [{"role": "assistant", "content": "8443.", "timestamp": NOW}])
    filled.forget(user_id="bob", everything=True)  # his episode's length has a say in BM25
    mirror.sync(filled)
    for query, options in [
        ("Neo4j authentication failed", {}),
        ("Let the dough rise overnight in the fridge", {}),
        ("somewhere to sleep in Portugal", {"mode": "vector"}),
        ("sourdough in May", {}),
        ("the gateway's port", {}),
        ("the dough in our second chat", {}),
        ("quantum chromodynamics of Neo4j", {}),
        ("buy", {}),
        ("数据库", {}),
        ('getUserById "src/app" "app src"', {}),
    ]:
        ours, files = (each.retrieve(query, now=NOW, **options) for each in (mirror, filled))
        assert len(ours) == 5
        assert (ours, ours.notes) == (files, files.notes), query


def test_filters_and_time_phrases_mean_what_they_mean_in_the_file(filled, mirror):
    filled.add_episode("bread2", [t | {"name": "Bo"} for t in chat(*BAKING, at="2024-01-02")])
    mirror.sync(filled)
    everyone = {"db", "bread", "bread2", "trip", "code"}
    for query, options, expected in [
        ("help", {"project": "graph"}, {"db"}),
        ("help", {"session_id": "secret"}, set()),
        ("help", {"exclude_session": "db"}, everyone - {"db"}),
        ("help", {"speaker": "ANN"}, {"bread"}),
        ("help", {"speaker": "assistant"}, everyone - {"code"}),
        ("help", {"metadata": {"tier": 2, "team": {"a": [1]}}}, {"db"}),
        ("help", {"metadata": {"tier": 1}}, set()),
        ("help", {"metadata": {"tier": {"$in": [2, "x"]}}}, {"db"}),
        ("help", {"metadata": {"tier": {"$in": []}}}, set()),
        ("help", {"metadata": {"tier": {"$ne": 2}}}, everyone - {"db"}),
        (
            "help",
            {"sentiment": "positive", "since": "2024-05-01", "until": "2024-05-20"},
            {"bread"},
        ),
        ("help", {"mentions": "Users.py"}, {"code"}),
        ("help", {"since": "2024-04-15", "until": "2024-06-01"}, {"bread"}),  # between its turns
        ("help", {"until": "2024-03-01"}, {"bread2"}),
        ("Neo4j driver", {"min_score": 0.5}, {"db"}),
        ("sourdough", {"mode": "keyword", "fold_duplicates": True}, {"bread"}),
        ("What did we discuss yesterday?", {}, {"code"}),
        ("What did we discuss in our last chat?", {}, {"code"}),
        ("What did we discuss in our second chat?", {}, {"db"}),
        ("What did we discuss in our ninth chat?", {}, set()),
        ("", {}, set()),
    ]:
        for searcher in (filled, mirror):
            found = searcher.retrieve(query, top_k=9, now=NOW, **options)
            assert set(sessions_in(found)) == expected, (searcher, query, options)
    newest = mirror.retrieve("sourdough or Neo4j", None, 1, mode="keyword", now=NOW)
    assert sessions_in(newest) == ["bread", "db", "bread2"]
    with pytest.raises(InvalidInputError, match="project"):
        mirror.search("help", projcet="graph")


def test_an_operator_that_digests_cannot_serve_is_refused(filled, mirror):
    mirror.sync(filled)
    with pytest.raises(InvalidInputError, match=r"cannot filter by \$gt"):
        mirror.search("help", metadata={"tier": {"$gt": 1}})


def test_other_users_are_never_returned_and_move_no_score(filled, mirror):
    mirror.sync(filled.for_user("default"))
    assert mirrored(mirror, "bob") == {}
    alone = mirror.search("Neo4j sourdough", now=NOW)
    mirror.sync(filled)
    assert mirror.search("Neo4j sourdough", now=NOW) == alone
    assert sessions_in(mirror.search("sourdough", "bob")) == ["secret"]


def test_files_with_the_same_ids_share_a_collection(store, open_store, mirror, tmp_path):
    episode = store.add_episode("db", chat(*DATABASE))
    (tmp_path / "export.json").write_text(store.export("db"))
    other = open_store(tmp_path / "other.db")
    other.ingest(tmp_path / "export.json")
    assert (mirror.sync(store), mirror.sync(other)) == (Synced(sent=1), Synced(sent=1))
    assert [result.episode.id for result in mirror.search("Neo4j")] == [episode.id] * 2
    store.forget(user_id="default", everything=True)
    mirror.sync(store)
    assert [result.episode.id for result in mirror.search("Neo4j")] == [episode.id]


def test_after_an_expired_cursor_it_compares(filled, open_store, mirror, db_path, tmp_path):
    other = open_store(tmp_path / "other.db")
    other.add_episode("elsewhere", chat(*TRAVEL))
    mirror.sync(other)
    mirror.sync(filled)
    filled.forget(user_id="default", session_id="db")
    filled.update_session("trip", project="holiday")
    stock_shell(db_path, "DELETE FROM stored_changes;")
    assert mirror.sync(filled) == Synced(sent=1, deleted=1)
    assert mirrored(mirror) == present(filled) | present(other)


def test_a_restored_backup_takes_the_collection_back(filled, open_store, mirror, db_path, tmp_path):
    mirror.sync(filled)
    stock_shell(db_path, f".backup {tmp_path / 'backup.db'}")
    filled.add_episode("later", chat("This is lost with the disk."))
    filled.forget(user_id="default", session_id="db")
    mirror.sync(filled)
    restored = open_store(tmp_path / "backup.db")
    assert mirror.sync(restored) == Synced(sent=1, deleted=1)
    assert mirrored(mirror) == present(restored)


def test_the_first_releases_points_are_sent_again_once(
    first_release, open_store, db_path, target, mirror
):
    script = """import sys
from episodestore import EpisodeStore
from episodestore.qdrant import QdrantMirror
with EpisodeStore(sys.argv[1]) as store, QdrantMirror(sys.argv[2]) as mirror:
    store.add_episode("s", [{"role": "user", "content": "We chose Redis."}])
    mirror.sync(store)"""
    old = first_release("-c", script, db_path, target)
    _, errors = old.communicate()
    assert old.returncode == 0, errors
    assert sessions_in(mirror.search("Redis")) == ["s"]
    store = open_store()
    assert [mirror.sync(store).sent for _ in range(2)] == [1, 0]
    assert sessions_in(mirror.search("Redis", kind="api")) == ["s"]


def test_the_first_release_searches_todays_points(first_release, store, target, mirror):
    store.add_episode("s", [{"role": "user", "content": "We chose Redis.", "metadata": {"n": 1}}])
    mirror.sync(store)
    assert mirror.search("Redis")[0].episode.turns[0].metadata == {"n": 1}
    mirror.close()
    script = """import sys
from episodestore.qdrant import QdrantMirror
with QdrantMirror(sys.argv[1]) as mirror:
    print(mirror.search("Redis")[0].episode.session_id)"""
    printed, errors = first_release("-c", script, target).communicate()
    assert printed == "s\n", errors


def test_a_collection_that_was_dropped_is_filled_again(filled, mirror, target, collection):
    mirror.sync(filled)
    mirror.close()
    with raw_client(target) as client:
        client.delete_collection(collection)
    with pytest.raises(QdrantError, match="does not exist"):
        mirror.search("Neo4j")
    assert mirror.sync(filled) == Synced(sent=5)


def test_an_episode_without_vectors_is_found_by_its_words(store, open_store, mirror, tmp_path):
    open_store(embedding={"model": str(tmp_path / "missing")}).add_turns("db", chat(*DATABASE))
    mirror.sync(store)
    assert [result.vector_score for result in mirror.search("Neo4j")] == [0]
    store.end_session("db")  # which also embeds it
    mirror.sync(store)
    assert mirror.search("Neo4j")[0].vector_score > 0.3


def test_a_giant_episode_is_cut_short(store, mirror, monkeypatch):
    monkeypatch.setattr(points, "MOST_CHARACTERS", 40)
    episode = store.add_episode("db", chat(*DATABASE))
    mirror.sync(store)
    short = tuple(replace(turn, content=turn.content[:10]) for turn in episode.turns)
    assert mirrored(mirror)[episode.id].turns == short


def test_another_models_collection_is_refused(filled, open_store, mirror, target, tmp_path):
    mirror.sync(filled)
    mirror.close()
    embedding = {"passage_prefix": "passage: "}
    with QdrantMirror(target, config={"embedding": embedding}) as other:
        with pytest.raises(QdrantError, match="another model"):
            other.sync(open_store(tmp_path / "other.db", embedding=embedding))
        with pytest.raises(QdrantError, match="another model"):
            other.search("Neo4j")
        assert other.forget(user_id="bob") == 1  # which no model has a part in


def test_somebody_elses_collection_is_refused(store, mirror, target, collection):
    with raw_client(target) as client:
        client.create_collection(collection, vectors_config={})
    with pytest.raises(QdrantError, match="not made by"):
        mirror.sync(store)
    with pytest.raises(QdrantError, match="not made by"):
        mirror.forget(user_id="bob")


def test_the_commands_sync_and_search_with_no_local_file(filled, cli, target, tmp_path):
    assert cli.json("sync", "--qdrant", target) == {"sent": 5, "deleted": 0}
    cli.db_path = tmp_path / "elsewhere" / "episodes.db"
    shown = cli("search", "Neo4j", "--qdrant", target, "-k", 1).stdout
    assert "Session db (2024-03-01)" in shown
    assert "Graph trouble | project graph" in shown
    assert not cli.db_path.parent.exists()


@pytest.fixture
def two_files(filled, open_store, mirror, tmp_path):
    """The ids of `filled` and of a laptop's file, which also holds Bob and has been lost."""
    laptop = open_store(tmp_path / "laptop.db")
    laptop.add_episode("away", chat(*TRAVEL, at="2023-01-01"), user_id="bob")
    mirror.sync(laptop)
    (lost,) = (each.file_id for each in mirror.contents())
    mirror.sync(filled)
    (kept,) = {each.file_id for each in mirror.contents()} - {lost}
    return kept, lost


def held(mirror):
    return {(each.file_id, each.user_id): each.episodes for each in mirror.contents()}


def test_a_file_that_is_gone_is_forgotten_alone(two_files, filled, mirror):
    kept, lost = two_files
    assert held(mirror) == {(kept, "default"): 4, (kept, "bob"): 1, (lost, "bob"): 1}
    assert [mirror.forget(file_id=lost) for _ in range(2)] == [1, 0]
    assert mirrored(mirror, "bob") == present(filled, "bob")
    assert mirror.sync(filled) == Synced()


def test_a_user_is_forgotten_in_one_file_or_in_all(two_files, filled, mirror):
    kept, lost = two_files
    assert mirror.forget(user_id="default", file_id=lost) == mirror.forget(user_id="Bob") == 0
    assert mirror.forget(user_id="bob") == 2
    assert held(mirror) == {(kept, "default"): 4}
    assert mirrored(mirror, "bob") == {}


@pytest.mark.parametrize("bound", [False, True])
def test_a_file_sends_again_what_it_still_holds(filled, mirror, bound):
    source = filled.for_user("bob") if bound else filled
    mirror.sync(source)
    mirror.forget(user_id="bob")
    assert mirror.sync(source) == Synced(sent=1)


@pytest.mark.parametrize("what", [{}, {"user_id": ""}, {"file_id": ""}, {"file_id": "laptop.db"}])
def test_forgetting_must_name_a_user_or_a_files_id(mirror, what):
    with pytest.raises(InvalidInputError, match="_id"):
        mirror.forget(**what)


def test_the_command_lists_and_asks_before_it_forgets(two_files, mirror, cli, target, tmp_path):
    kept, lost = two_files
    mirror.close()
    cli.db_path = tmp_path / "elsewhere" / "episodes.db"
    sync = ("sync", "--qdrant", target)
    rows = [line.split() for line in cli(*sync, "--list").stdout.splitlines()]
    assert [kept, "default", "4", "2024-06-09"] in [row[:4] for row in rows]
    asked = cli(*sync, "--forget-user", "bob", status=1).stderr
    assert f"1 episode of user 'bob' in file {lost}" in asked
    assert "Delete 2 episodes?" in asked
    cli(*sync, "--forget-file", kept, "--user", "bob", "--yes", status=2)
    assert "Deleted 1 episode " in cli(*sync, "--forget-file", lost, input="y\n").stdout
    assert cli.json(*sync, "--forget-user", "bob", "--yes") == {"deleted": 1}
    assert [each["user_id"] for each in cli.json(*sync, "--list")] == ["default"]
    assert not cli.db_path.parent.exists()


def test_without_the_extra_one_line_says_what_to_install(tmp_path):
    script = "import sys; sys.modules['qdrant_client'] = None; import episodestore.__main__"
    line = [sys.executable, "-c", script, "sync", "--qdrant", tmp_path]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "[qdrant]" in done.stderr
