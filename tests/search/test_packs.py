"""Packs stand in for the two indexes, so they must give what scoring every episode gives."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import apsw
import pytest

from episodestore.features.maintenance.repairing import repair
from episodestore.ingest import pending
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
    {"metadata": {"tags": {"$ne": ["t2"]}}},
    {"metadata": {"where": {"room": 1, "floors": [1.0, "é"]}}},
    {"metadata": {"pairs": {"$contains": {"b": 2, "a": 1}}}},
    {"metadata": {"day": {"$gte": "2024-01-30"}}},
    {"metadata": {"day": {"$gt": "2024-01", "$lt": "2024-01-09T12:00"}}},
    {"metadata": {"day": {"$gt": "2024-01-30", "$lte": "é"}}},
    {"metadata": {"day": {"$contains": "-02-"}}},
]

pytestmark = pytest.mark.usefixtures("tiny_packs")


def add(store, chance, number):
    said = f"{chance.choice(TEXTS)} See src/loaf.py." if number % 5 == 0 else chance.choice(TEXTS)
    turns = chat(said, chance.choice(TEXTS), at=START + timedelta(days=number))
    turns[0]["name"] = chance.choice(["Émile", "Ann"])
    day = str((START + timedelta(days=number)).date())
    metadata = {"rank": number % 3, "tags": [f"t{number % 4}"], "day": day}
    metadata["where"] = {"floors": [1.0, "é"], "room": number % 2}
    metadata["pairs"] = [{"a": number % 3, "b": 2}]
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

        # BM25's mean length is that of the packed episodes, which here are barely the most.
        assert search() == pytest.approx(exactly(monkeypatch, search), abs=0.02)
    assert not faults(filled)


def test_a_filter_applies_before_the_few_candidates_are_chosen(filled, monkeypatch):
    monkeypatch.setattr(planning, "CHOSEN_COUNT", -2)
    monkeypatch.setattr("episodestore.search.packed.choosing.SKETCHED_A_CHOSEN", 1)
    for options in FILTERS:
        passing = {episode.id for episode in filled.get_recent(limit=100, **options)}
        found = {each.episode.id for each in filled.search("bread", top_k=3, **options)}
        assert found <= passing and len(found) == min(3, len(passing)) > 0, options


def test_a_sketch_knows_the_turn_that_an_episodes_bits_blur(filled, monkeypatch):
    filled.add_episode("mixed", chat(*DATABASE, *TRAVEL, "My kitten keeps scratching the sofa."))
    for number in range(50, 55):
        add(filled, random.Random(number), number)
    monkeypatch.setattr(planning, "CHOSEN_COUNT", -1)
    monkeypatch.setattr("episodestore.search.packed.choosing.SKETCHED_A_CHOSEN", 100)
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


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM pack_postings WHERE key % 3 = 0",
        "DELETE FROM packs WHERE first_key = (SELECT min(first_key) FROM packs)",
        "UPDATE packs SET episodes = x'00'",
        "DELETE FROM sketches",
    ],
)
def test_check_finds_damaged_packs_and_repair_drops_them(filled, damage):
    with filled._core.database.writing() as db:
        db.execute(damage)
    assert any("packs disagree" in fault for fault in faults(filled))
    repair(filled._core)
    assert not faults(filled) and sessions_in(filled.search("sourdough", mode="keyword"))


def test_a_session_deleted_by_hand_stops_no_writer(filled, db_path):
    filled.update_session("s3", title="Loose again")
    with closing(apsw.Connection(str(db_path))) as shell:
        shell.execute("DELETE FROM stored_sessions WHERE id = 's3'")
    assert filled.forget(user_id="default", session_id="s4").erased
    assert "s3" not in sessions_in(filled.search("bread", top_k=100))


def test_many_changed_episodes_are_packed_again_a_few_at_a_time(filled, monkeypatch):
    for session in filled.get_sessions():
        filled.update_session(session.id, project="moved")
    monkeypatch.setattr(packs, "MOST_READ_AT_ONCE", 5)
    left = [len(filled.sql("SELECT 1 FROM outdated_in_packs"))]
    for _ in pending.in_steps(filled._core):
        left.append(len(filled.sql("SELECT 1 FROM outdated_in_packs")))
        assert len(filled.search("bread", top_k=100, project="moved")) == filled.stats().episodes
    assert max(a - b for a, b in pairwise(left)) == 5 and left[-1] <= packs.MOST_OUTDATED


@pytest.fixture
def few_candidates(monkeypatch):
    monkeypatch.setattr(planning, "CHOSEN_COUNT", 0)
    monkeypatch.setattr("episodestore.search.packed.choosing.SKETCHED_A_CHOSEN", 1)


@pytest.mark.parametrize(
    ("wanted", "other", "options"),
    [
        ({"days": [5, 5]}, {"days": [0, 9]}, {"since": "2024-01-04", "until": "2024-01-08"}),
        ({"project": "None"}, {}, {"project": "None"}),
        (
            {"metadata": {"ns": 2**60 + 1}},
            {"metadata": {"ns": 2**60}},
            {"metadata": {"ns": {"$gt": 2**60}}},
        ),
    ],
)
def test_better_matches_that_nearly_pass_crowd_nothing_out(
    store, few_candidates, wanted, other, options
):
    for number, given in enumerate([wanted, *[other] * 7]):
        given, text = dict(given), BAKING[0] if number else TRAVEL[0]
        times = (START + timedelta(days=day) for day in given.pop("days", [0]))
        store.add_episode(f"s{number}", [chat(text, at=at)[0] for at in times], **given)
    assert sessions_in(store.search(BAKING[0], top_k=1, **options)) == ["s0"]


def test_a_named_time_leads_where_no_keyword_matches(filled):
    found = filled.search("xylophone quartet in February 2024", mode="keyword", now=NOW)
    assert found and {each.episode.created_at.month for each in found} == {2}


def test_a_quotation_is_found_behind_stronger_matches(store, few_candidates):
    store.add_episode("quoting", chat(f"{' '.join(TRAVEL)} The red fox sleeps at noon."))
    for number in range(7):
        apart = f"Red, red. {BAKING[0]} {BAKING[1]} Fox, fox sleeps, sleeps at noon, noon."
        store.add_episode(f"s{number}", chat(apart))
    (best,) = store.search("red fox sleeps noon", top_k=1, mode="keyword")
    assert best.episode.session_id == "quoting" and best.keyword_score > 0.2
