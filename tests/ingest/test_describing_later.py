"""A large import is found by keyword before it is described, and ends as a small one does."""

import json
from itertools import islice

import pytest

from episodestore.ingest import file_import, importing, pending
from episodestore.ingest.pending import describing
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in

NO_MODEL = {"model": "/no/such/model"}
TALKS = {"db": DATABASE * 6, "bread": BAKING, "trip": (*TRAVEL, *BAKING)}
DESCRIPTIONS = """SELECT s.id, sequence_num, first_position, last_position, topic, summary,
                         keywords, mentions, sentiment, sentiment_score, token_count, described
                  FROM stored_episodes JOIN stored_sessions s ON s.key = session_key
                  ORDER BY 1, 2"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(file_import, "DESCRIBED_AT_ONCE", 10)
    talks = [{"id": name, "messages": chat(*said, at=1.7e9)} for name, said in TALKS.items()]
    path = tmp_path / "talks.jsonl"
    path.write_text("".join(json.dumps(talk) + "\n" for talk in talks))
    return path


def store_text(store, file, user_id="default"):
    importing.import_all(store._core, [OfferedFile(file, user_id)], Tally())


def undescribed(store):
    return len(store.sql("SELECT 1 FROM stored_episodes WHERE NOT described"))


def test_until_then_an_episode_is_found_and_goes_by_its_opening_words(open_store, file):
    store = open_store(embedding=NO_MODEL)
    store_text(store, file)
    assert undescribed(store) == store.stats().episodes
    assert "bread" in sessions_in(store.search("sourdough"))
    (episode,) = store.get_episodes("bread")
    assert episode.summary == BAKING[0] and BAKING[0].startswith(episode.topic.rstrip("…"))
    assert episode.token_count > 0


@pytest.mark.parametrize("embedding", [NO_MODEL, {}], ids=["no model", "a model"])
@pytest.mark.parametrize("steps_before_a_stop", [0, 2])
def test_it_ends_as_if_it_had_been_described_at_once(
    open_store, file, tmp_path, monkeypatch, embedding, steps_before_a_stop
):
    monkeypatch.setattr(describing, "STEP_SECONDS", 0)
    store = open_store(embedding=embedding)
    store_text(store, file)
    list(islice(pending.in_steps(store._core), steps_before_a_stop))
    assert undescribed(store) == store.stats().episodes - steps_before_a_stop > 0
    store.ingest(file)

    monkeypatch.setattr(file_import, "DESCRIBED_AT_ONCE", 1000)
    at_once = open_store(tmp_path / "other.db", embedding=embedding)
    store_text(at_once, file)
    assert not undescribed(at_once)
    at_once.ingest(file)
    assert store.sql(DESCRIPTIONS) == at_once.sql(DESCRIPTIONS)


def test_one_users_import_does_not_describe_anothers(open_store, file):
    store = open_store(embedding=NO_MODEL)
    store_text(store, file, "ann")
    waiting = undescribed(store)
    store.ingest(file, user_id="bob")
    assert undescribed(store) == waiting == store.stats("ann").episodes


def test_a_hooks_short_steps_describe_at_once(open_store, file):
    store = open_store(embedding=NO_MODEL)
    source = OfferedFile(file, "default")
    list(file_import.FileImport(store._core, source, Tally(), in_short_steps=True).steps())
    assert store.stats().episodes and not undescribed(store)


def test_an_episode_whose_turns_were_deleted_by_hand_holds_nothing_up(open_store, file):
    store = open_store(embedding=NO_MODEL)
    store_text(store, file)
    with store._core.database.writing() as db:
        db.execute("DELETE FROM stored_turns")
    store.ingest(file)
    assert not undescribed(store)
