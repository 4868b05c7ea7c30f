"""Stores too big to score whole, where the indexes pick the candidates."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from episodestore import EpisodeStore
from episodestore.search import planning
from support import BAKING, DATABASE, MODELS, TRAVEL, Cli, chat, sessions_in, stock_shell

START = datetime(2023, 1, 1, tzinfo=UTC)
NOW = START + timedelta(days=1700)
CONFIG = {"embedding": {"cache_dir": MODELS}, "episodes": {"sensitivity": 0}}
NEEDLE = "My kitten keeps scratching the sofa."


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """1,600 sessions, a day apart. Only the odd ones are about baking."""
    folder, chance = tmp_path_factory.mktemp("big"), random.Random(4)
    with (folder / "all.jsonl").open("w") as file:
        for number in range(1600):
            texts = chance.sample(BAKING if number % 2 else DATABASE + TRAVEL, 2)
            at = (START + timedelta(days=number)).isoformat()
            turns = chat(*([NEEDLE] if number == 40 else texts), at=at)
            session = {"id": f"s{number}", "project": f"p{number % 2}", "messages": turns}
            print(json.dumps(session | {"metadata": {"odd": bool(number % 2)}}), file=file)
    with EpisodeStore(folder / "big.db", config=CONFIG) as store:
        store.add_turns("small", chat(*BAKING), user_id="other")
        assert store.ingest(folder / "all.jsonl").conversations.added == 1600
    return folder / "big.db"


@pytest.fixture(params=["packs", "the two indexes"])
def big(request, open_store, path, monkeypatch):
    if request.param != "packs":  # as while an import is under way
        monkeypatch.setattr("episodestore.search.packed.MOST_LOOSE", -1)
    monkeypatch.setattr(planning, "MOST_SCORED_EXACTLY", 300)  # under what a filter leaves
    return open_store(path)


@pytest.mark.parametrize("query", ["cat ruins furniture", "scratching"])
def test_one_episode_is_found_among_many(big, query):
    assert sessions_in(big.retrieve(query, now=NOW))[0] == "s40"


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ({"project": "p0"}, lambda number: number % 2 == 0),
        ({"metadata": {"odd": False}}, lambda number: number % 2 == 0),
        ({"until": START + timedelta(days=800)}, lambda number: number < 800),
        ({"exclude_session": "s1599"}, lambda number: number != 1599),
    ],
)
@pytest.mark.parametrize("mode", ["vector", "keyword"])
def test_filters_apply_before_the_best_are_chosen(big, options, passes, mode):
    found = sessions_in(big.search("sourdough bread dough Lisbon", top_k=20, mode=mode, **options))
    assert len(found) == 20
    assert all(passes(int(session[1:])) for session in found)


def test_full_recency_finds_the_newest_matches(big):
    found = sessions_in(big.retrieve("sourdough bread dough", recency_weight=1, top_k=3, now=NOW))
    assert found == ["s1599", "s1597", "s1595"]


@pytest.mark.parametrize("most_scored_exactly", [300, 2000])
@pytest.mark.parametrize("query", ["Alfama trams", "crisp crust", "Neo4j authentication"])
def test_the_newest_of_many_equal_matches_comes_first(big, monkeypatch, query, most_scored_exactly):
    monkeypatch.setattr(planning, "MOST_SCORED_EXACTLY", most_scored_exactly)
    best = big.retrieve(query, now=NOW)[0].episode
    said = [turn.content for turn in best.turns]
    equals = [
        each for each in big.get_recent(limit=1600) if [t.content for t in each.turns] == said
    ]
    assert len(equals) > 5
    assert best.session_id == max(equals, key=lambda each: each.created_at).session_id


def test_a_named_time_is_searched_too(big):
    best = big.search("sourdough in March 2024", now=NOW)[0].episode
    assert (best.created_at.year, best.created_at.month, best.project) == (2024, 3, "p1")


def test_a_small_user_is_not_crowded_out_and_scores_as_if_alone(big, store):
    store.add_turns("small", chat(*BAKING), user_id="other")
    (beside,), (alone,) = (each.search("crisp sourdough", "other") for each in (big, store))
    assert beside.relevance == pytest.approx(alone.relevance, abs=0.05)


@pytest.mark.parametrize(
    "words",
    [
        ['kitten\'s "sofa"; -- :user'],
        ["sourdough in March 2024", "--project", "p1", "--metadata", "odd=true"],
        ["Lisbon", "--mode", "keyword", "--recency-weight", "0.9", "--exclude-session", "a\nb'"],
        ["what did we discuss in May 2025"],
    ],
)
def test_the_shown_sql_gives_the_same_ranking_in_a_stock_shell(path, words):
    cli, asked = Cli(path), ["search", *words, "--now", NOW.isoformat()]
    load, script = cli(*asked, "--show-sql").stdout.split("\n", 1)
    rows = stock_shell(path, f"{load[load.index('.load') :]}\n{script}")
    results = cli.json(*asked)
    assert [row["id"] for row in rows] == [result["episode"]["id"] for result in results] != []
    assert [row["score"] for row in rows] == pytest.approx([result["score"] for result in results])
