"""Packs stand in for the two indexes, so they must give what scoring every episode gives."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from episodestore.search import planning
from episodestore.storage import packs
from episodestore.storage.integrity import verifying
from episodestore.storage.packs import layout
from support import BAKING, DATABASE, TRAVEL, chat, sessions_in

START = datetime(2024, 1, 1, tzinfo=UTC)
NOW = START + timedelta(days=400)
TEXTS = (*BAKING, *DATABASE, *TRAVEL)
QUERIES = ["sourdough crust", "trams in Lisbon in February 2024", "Neo4j authentication error"]
FILTERS = [
    {},
    {"project": "p1"},
    {"speaker": "ÉMILE"},
    {"mentions": "loaf.py"},
    {"sentiment": "neutral"},
    {"session_id": "s3"},
    {"exclude_session": "s3"},
    {"since": START + timedelta(days=9)},
    {"metadata": {"rank": 1.0}},
    {"metadata": {"rank": {"$ne": 1}}},
    {"metadata": {"rank": {"$gt": 1}}},
    {"metadata": {"rank": {"$in": [0, True]}}},
    {"metadata": {"tags": {"$contains": "t2"}}},
    {"metadata": {"tags": ["t2"]}},
    {"metadata": {"day": {"$gte": "2024-01-30"}}},
]

pytestmark = pytest.mark.usefixtures("tiny_packs")


def add(store, chance, number):
    said = f"{chance.choice(TEXTS)} See src/loaf.py." if number % 5 == 0 else chance.choice(TEXTS)
    turns = chat(said, chance.choice(TEXTS), at=START + timedelta(days=number))
    turns[0]["name"] = chance.choice(["Émile", "Ann"])
    day = str((START + timedelta(days=number)).date())
    metadata = {"rank": number % 3, "tags": [f"t{number % 4}"], "day": day}
    store.add_turns(f"s{number}", turns, project=f"p{number % 3}", metadata=metadata)


@pytest.fixture
def filled(store):
    chance = random.Random(1)
    for number in range(37):
        add(store, chance, number)
    return store


def exactly(monkeypatch, search):
    with monkeypatch.context() as patch:
        patch.setattr(planning, "MOST_SCORED_EXACTLY", 10_000)
        return search()


def faults(store):
    with store._core.database.reading() as db:
        return set(verifying.disagreements(db)) - {verifying.UNFINISHED_ERASURE}


def packed_with(store, word):
    with store._core.database.reading() as db:
        return len(layout.postings_of(db, [p.key for p in packs.within(db, 0, 1 << 62)], word)[1])


def test_small_packs_merge_into_large_ones(filled):
    sizes = filled.sql("SELECT last_key - first_key + 1 AS size FROM packs ORDER BY first_key")
    assert [row["size"] for row in sizes][:2] == [16, 16] and len(sizes) <= 5
    assert "FROM json_each('[[" in filled.explain("sourdough").split("chosen AS")[1]


def test_a_small_user_has_none(store, monkeypatch):
    monkeypatch.setattr(packs, "LEAST_EPISODES", 20)
    for number in range(10):
        add(store, random.Random(number), number)
    assert not store.sql("SELECT 1 FROM packs UNION ALL SELECT 1 FROM outdated_in_packs")


@pytest.mark.parametrize("seed", range(2))
def test_a_searcher_follows_all_that_another_writer_does(filled, open_store, monkeypatch, seed):
    writer, chance = open_store(), random.Random(seed)
    for step in range(30):
        session = chance.choice(writer.get_sessions()).id
        episode = writer.get_episodes(session)[0]
        match step % 6:
            case 0:
                add(writer, chance, 100 + step)
            case 1:
                writer.add_turns(session, chat(chance.choice(TEXTS), at=NOW))
            case 2:
                writer.update_session(session, project="p1", metadata={"rank": 1})
            case 3:
                writer.update_episode(episode.id, metadata={"rank": 2})
            case 4:
                writer.forget(user_id="default", session_id=session, erase=step > 20)
            case 5:
                writer.replace_turn(session, episode.turns[0], chance.choice(TEXTS))

        def search(query=chance.choice(QUERIES), options=chance.choice(FILTERS)):  # noqa: B008
            found = filled.retrieve(query, top_k=100, now=NOW, **options)
            return {each.episode.id: each.keyword_score for each in found}

        assert search() == pytest.approx(exactly(monkeypatch, search), abs=0.01)
    assert not faults(filled)


def test_a_filter_applies_before_the_few_candidates_are_chosen(filled, monkeypatch):
    monkeypatch.setattr(planning, "CHOSEN_COUNT", -2)
    monkeypatch.setattr("episodestore.search.packed.SKETCHED_A_CHOSEN", 1)
    for options in FILTERS:
        passing = {episode.id for episode in filled.get_recent(limit=100, **options)}
        found = {each.episode.id for each in filled.search("bread", top_k=3, **options)}
        assert found <= passing and len(found) == min(3, len(passing)) > 0, options


def test_a_sketch_knows_the_turn_that_an_episodes_bits_blur(filled, monkeypatch):
    filled.add_episode("mixed", chat(*DATABASE, *TRAVEL, "My kitten keeps scratching the sofa."))
    for number in range(50, 55):
        add(filled, random.Random(number), number)
    monkeypatch.setattr(planning, "CHOSEN_COUNT", -1)
    monkeypatch.setattr("episodestore.search.packed.SKETCHED_A_CHOSEN", 100)
    assert sessions_in(filled.search("cat ruins furniture", top_k=1, mode="vector")) == ["mixed"]


def test_a_common_word_is_left_unscored_as_it_is_without_packs(filled, monkeypatch):
    def scores():
        found = filled.search("the sourdough crust Lisbon bread", top_k=100, mode="keyword")
        return {each.episode.id: each.keyword_score for each in found}

    with_every_word = scores()
    monkeypatch.setattr("episodestore.search.weighing.COMMON_EPISODES", 0)
    packed = scores()
    monkeypatch.setattr(packs, "LEAST_EPISODES", 1000)
    assert with_every_word != packed == pytest.approx(exactly(monkeypatch, scores), abs=0.02)


def test_a_phrase_needs_its_words_side_by_side(filled):
    filled.add_turns("together", chat("We call it the zebra crossing problem."))
    filled.add_turns("apart", chat("The problem of crossing a zebra with a horse."))
    for number in range(50, 55):
        add(filled, random.Random(number), number)
    assert packed_with(filled, "zebra") == 2
    together, apart = filled.search('"zebra crossing"', mode="keyword")
    assert together.episode.session_id == "together"
    assert together.keyword_score > 2 * apart.keyword_score


def test_an_erasure_takes_the_words_out_of_the_packs(filled):
    filled.add_turns("secret", chat("The quokka is called Fern."))
    for number in range(50, 55):
        add(filled, random.Random(number), number)
    filled.forget(user_id="default", session_id="secret", erase=False)
    assert packed_with(filled, "quokka") == 1
    assert not filled.search("quokka", mode="keyword")
    assert filled.erase() and packed_with(filled, "quokka") == 0
    filled.forget(user_id="default", everything=True)
    assert not filled.sql("SELECT 1 FROM pack_postings UNION ALL SELECT 1 FROM sketches")


def test_check_finds_a_damaged_pack_and_repair_drops_it(filled, cli):
    with filled._core.database.writing() as db:
        db.execute("DELETE FROM pack_postings WHERE key % 3 = 0")
    assert any("packs that disagree" in fault for fault in faults(filled))
    cli("check", "--repair")
    assert not faults(filled) and sessions_in(filled.search("sourdough", mode="keyword"))
