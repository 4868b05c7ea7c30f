"""`check`, `check --repair`, `backup` and `reindex`."""

import json
import sys
import threading
from contextlib import closing, contextmanager

import pytest

from benchmarks.soak_load import faults_of
from episodestore import EpisodeStoreError
from episodestore.config.loading import load_settings
from episodestore.core import Core
from episodestore.features.maintenance import checking
from episodestore.features.maintenance.backing_up import back_up
from episodestore.features.maintenance.reindexing import Reindex
from episodestore.features.maintenance.repairing import repair
from episodestore.ingest import pending
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in, stock_shell, texts_of

TALKS = {"database": DATABASE, "baking": BAKING, "travel": TRAVEL}
# Another prefix gives other vectors, and so is another model to the file.
OTHER_MODEL = {"passage_prefix": "A note: "}
VECTORS = "SELECT session_key, position, vector FROM turn_vectors ORDER BY 1, 2"


@pytest.fixture
def filled(store):
    for session, texts in TALKS.items():
        store.add_episode(session, chat(*texts[:2]))
        store.add_episode(session, chat(*texts[2:]))
    return store


def faults(db_path, **config):
    return [each for each in checking.check(load_settings(config, db_path)) if each.remedy]


def mend(store):
    repair(store._core)
    pending.finish(store._core)


def finds_by_meaning(store):
    return sessions_in(store.search("an airplane trip to Portugal", mode="vector"))[0] == "travel"


def test_pending_work_and_what_is_not_made_yet_are_no_faults(open_store, db_path):
    assert faults(db_path) == [] and not db_path.exists()
    open_store(embedding={"model": "/no/such/model"}).add_turns("s", chat(*BAKING))
    assert faults(db_path) == []


def test_a_missing_model_and_an_unusable_folder_are_faults(db_path, tmp_path):
    (tmp_path / "inbox").write_text("a file")
    watch = {"folders": [str(tmp_path / "inbox")]}
    found = faults(db_path, embedding={"model": "/no/such/model"}, watch=watch)
    assert [fault.subject for fault in found] == ["model", "folder"]


def test_a_failed_hook_is_a_fault(store, db_path):
    stock_shell(db_path, "INSERT INTO hook_faults VALUES (0, '', 'the disk was full', 1 << 42)")
    (fault,) = faults(db_path)
    assert fault.subject == "hook" and "the disk was full" in fault.text


def test_a_damaged_page_is_found_and_an_index_is_made_anew(filled, open_store, db_path):
    (page,) = filled.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'turns_by_digest'")
    filled.close()
    with db_path.open("r+b") as file:
        file.seek(page["rootpage"] * 4096 - 4)
        file.write(b"\x7f")
    (fault,) = faults(db_path)
    assert "is damaged" in fault.text and "backup" in fault.remedy
    mend(open_store())
    assert faults(db_path) == []

    (db_path.parent / "diary.db").write_text("Dear diary")
    assert "not an episodestore file" in faults(db_path.parent / "diary.db")[0].text


@pytest.mark.parametrize(
    ("edit", "turns_left"),
    [
        ("UPDATE stored_turns SET content = 'Ask the zookeeper.' WHERE position = 1", 12),
        ("UPDATE stored_turns SET created_at = 5", 12),
        ("DELETE FROM stored_turns WHERE session_key = 1 AND position < 3", 9),
        ("DELETE FROM stored_episodes WHERE sequence_num = 0", 12),
        ("UPDATE stored_episodes SET last_position = 3", 12),
        ("UPDATE stored_episodes SET metadata = 'oops'", 12),
        ("DELETE FROM stored_sessions WHERE id = 'baking'", 8),
        ("UPDATE stored_sessions SET project = 'moved', next_position = 0", 12),
        ("DELETE FROM turn_vectors WHERE position = 2", 12),
        ("UPDATE turn_vectors SET vector = x'01' WHERE position = 2", 12),
        ("INSERT INTO episodes_fts (episodes_fts) VALUES ('delete-all')", 12),
        ("DROP TABLE episodes_fts; DROP VIEW turns; DROP INDEX pending_episodes", 12),
        ("DELETE FROM episodes_vec_rowids", 12),
        ("DELETE FROM facts WHERE name = 'model'", 12),
    ],
)
def test_edits_in_a_stock_shell_are_found_and_repaired(filled, db_path, edit, turns_left):
    stock_shell(db_path, edit)
    assert faults_of(db_path)

    mend(filled)

    assert faults_of(db_path) == []
    assert (filled.stats().turns, filled.stats().embedded_share) == (turns_left, 1)
    assert finds_by_meaning(filled)
    assert bool(filled.search("zookeeper", mode="keyword")) == ("zookeeper" in edit)
    filled.add_turns("travel", chat("And back?"))
    assert texts_of(filled, "travel")[-2:] == [TRAVEL[-1], "And back?"]


@pytest.mark.parametrize("job", ["repair", "reindex"])
def test_others_search_write_and_forget_between_the_steps(
    filled, open_store, db_path, monkeypatch, job
):
    monkeypatch.setattr("episodestore.storage.integrity.mending.EPISODES_A_STEP", 2)
    monkeypatch.setattr("episodestore.ingest.pending.chores.STEP_SECONDS", 0)
    monkeypatch.setattr("episodestore.search.planning.MOST_SCORED_EXACTLY", -100)
    worker = open_store(embedding=OTHER_MODEL if job == "reindex" else {})._core
    one_step, steps = worker.database.writing_a_step, []

    @contextmanager
    def step_and_meddle():
        with one_step() as db:
            yield db
        assert finds_by_meaning(filled)
        steps.append(None)
        if len(steps) < 6:
            filled.add_turns("baking", chat(f"Does the loaf keep for {len(steps)} days?"))
            passing = filled.add_episode("database", chat("A zookeeper's remark."))
            filled.forget(user_id="default", episode_id=passing.id, erase=False)

    monkeypatch.setattr(worker.database, "writing_a_step", step_and_meddle)
    if job == "repair":
        repair(worker)
    else:
        move = Reindex(worker)
        assert move.begin() == sum(move.stage())
        move.swap()

    assert len(steps) > 4 and filled.erase() and faults_of(db_path) == []
    assert filled.sql("SELECT * FROM staged_vectors") == []
    assert filled.search("Neo4j", mode="keyword") and not filled.search("zookeeper", mode="keyword")


def test_the_pending_step_fills_the_indexes_of_a_repair_that_was_killed(
    filled, db_path, monkeypatch
):
    monkeypatch.setattr("episodestore.storage.integrity.mending._fill_keyword_index", sys.exit)
    with pytest.raises(SystemExit):
        repair(filled._core)
    list(pending.in_steps(filled._core))
    assert filled.erase() and faults_of(db_path) == []
    assert filled.search("Neo4j", mode="keyword") and finds_by_meaning(filled)


def test_a_backup_is_whole_while_another_writes(filled, open_store, tmp_path):
    done = threading.Event()

    def write():
        while not done.is_set():
            filled.add_turns("busy", chat("A question.", "An answer."))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(3):
            back_up(filled._core, tmp_path / "copy.db", plain=False, overwrite=True)
    finally:
        done.set()
        writer.join()

    assert [(f.name, f.stat().st_mode & 0o777) for f in tmp_path.iterdir()] == [("copy.db", 0o600)]
    assert faults_of(tmp_path / "copy.db") == []
    copy = open_store(tmp_path / "copy.db")
    assert copy.stats().turns % 2 == 0 and finds_by_meaning(copy)


def test_a_backup_replaces_no_file_by_accident(filled, open_store, db_path, tmp_path):
    open_store(tmp_path / "open.db")
    for path, overwrite, words in [
        (db_path, True, "own file"),
        (tmp_path, True, "not a regular file"),
        (tmp_path / "open.db", False, "exists"),
        (tmp_path / "open.db", True, "in use"),
    ]:
        with pytest.raises(EpisodeStoreError, match=words):
            back_up(filled._core, path, plain=False, overwrite=overwrite)


def test_a_plain_backup_needs_no_extension_and_is_made_whole_again(filled, cli, tmp_path):
    cli("backup", tmp_path / "plain.db", "--plain")
    cli.db_path = tmp_path / "plain.db"
    for table in stock_shell(cli.db_path, "SELECT name FROM sqlite_schema WHERE type = 'table'"):
        assert stock_shell(cli.db_path, f"SELECT count(*) FROM {table['name']}")

    failed = cli("check", status=1)
    assert "vector index is missing" in failed.stdout and "--repair" in failed.stderr
    assert cli.json("check", "--repair")["ok"]


def test_a_plain_backup_warns_and_its_first_write_indexes_everything(
    filled, open_store, tmp_path, caplog
):
    back_up(filled._core, tmp_path / "plain.db", plain=True, overwrite=False)
    copy = open_store(tmp_path / "plain.db")
    assert finds_by_meaning(copy)
    assert caplog.text.count("no vector index") == 1
    copy.add_turns("new", chat("Hello."))
    assert faults_of(tmp_path / "plain.db") == []


def test_reindex_carries_on_while_others_search_write_and_forget(
    filled, open_store, db_path, tmp_path, monkeypatch
):
    monkeypatch.setattr("episodestore.features.maintenance.reindexing.BATCH_TURNS", 5)
    old_vectors = filled.sql(VECTORS)
    with closing(Core(load_settings({"embedding": OTHER_MODEL}, db_path))) as core:
        interrupted = Reindex(core)
        assert interrupted.is_needed() and interrupted.begin() == 12
        next(interrupted.stage())
        assert filled.sql(VECTORS) == old_vectors and finds_by_meaning(filled)

        filled.forget(user_id="default", session_id="database")
        assert len(filled.sql("SELECT * FROM staged_vectors")) == 1
        move = Reindex(core)
        assert move.begin() == sum(move.stage()) == 7
        filled.add_episode("late", chat(*DATABASE))
        move.swap()
        assert finds_by_meaning(filled) and not move.is_needed()
        pending.finish(filled._core)  # it was opened with the old settings

    fresh = open_store(tmp_path / "fresh.db", embedding=OTHER_MODEL)
    fresh.add_episode("all", chat(*BAKING, *TRAVEL, *DATABASE))
    vectors = [[row["vector"] for row in each.sql(VECTORS)] for each in (filled, fresh)]
    assert vectors[0] == vectors[1]
    assert faults_of(db_path) == []


def test_the_reindex_command_changes_nothing_until_the_model_loads(filled, cli, monkeypatch):
    monkeypatch.setenv("EPISODES_EMBEDDING_PASSAGE_PREFIX", "A note: ")
    with monkeypatch.context() as patch:
        patch.setenv("EPISODES_EMBEDDING_MODEL", "/no/such/model")
        assert "cannot load the model" in cli("reindex", status=1).stderr
    assert finds_by_meaning(filled)
    cli("reindex")
    (recorded,) = filled.sql("SELECT value FROM facts WHERE name = 'model'")
    assert json.loads(recorded["value"]).items() >= OTHER_MODEL.items()
