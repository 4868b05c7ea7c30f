"""The file as SQL sees it: from a stock shell, and through `store.sql`."""

import json
from pathlib import Path

import pytest

from episodestore import InvalidInputError
from support import BAKING, DATABASE, chat, stock_shell


@pytest.fixture
def filled(store):
    store.add_turns("s", chat(*DATABASE, *BAKING, at="2024-05-06T12:00:00.5Z"), project="p")
    store.add_turns("s", chat("Another user's words."), user_id="bob")
    return store


def test_the_views_agree_with_the_api_in_a_stock_shell(filled, db_path):
    episodes = filled.get_episodes("s")
    mine = "WHERE user_id = 'default'"
    rows = stock_shell(db_path, f"SELECT * FROM episodes {mine} ORDER BY sequence_num;")
    assert [(row["id"], row["topic"]) for row in rows] == [(e.id, e.topic) for e in episodes]
    assert [turn["content"] for turn in json.loads(rows[1]["content"])] == list(BAKING)
    assert rows[0]["created_at"] == "2024-05-06T12:00:00.500Z"
    turns = stock_shell(db_path, f"SELECT episode_id FROM turns {mine} ORDER BY position;")
    assert [row["episode_id"] for row in turns] == [e.id for e in episodes for _ in e.turns]
    assert stock_shell(db_path, "PRAGMA integrity_check;") == [{"integrity_check": "ok"}]


def test_words_are_found_from_a_stock_shell(filled, db_path):
    rows = stock_shell(
        db_path,
        """SELECT e.id FROM episodes_fts JOIN episodes e ON e.rowid = episodes_fts.rowid
           WHERE episodes_fts MATCH 'baked sourdough' ORDER BY rank;""",
    )
    assert rows == [{"id": filled.get_episodes("s")[1].id}]


def test_sql_has_vectors_and_the_same_text_always_embeds_alike(filled):
    (row,) = filled.sql(
        """SELECT vec_distance_cosine(embed(?1), embed('kitten')) AS near,
                  vec_distance_cosine(embed(?1), embed('tax law')) AS far, 1 AS n, 2 AS n""",
        ["cat"],
    )
    assert row["near"] < row["far"] and len(row) == 4


def test_a_texts_vector_does_not_depend_on_its_neighbours(filled, open_store, tmp_path):
    alone = open_store(tmp_path / "alone.db")
    alone.add_turns("s", chat(DATABASE[0]))
    first = "SELECT vector FROM turn_vectors LIMIT 1"
    assert alone.sql(first) == filled.sql(first)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM stored_turns",
        "SELECT 1; DROP VIEW turns",
        "PRAGMA user_version = 9",
        "PRAGMA journal_mode = delete",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT load_extension('x')",
        "SELEC 1",
        "SELECT ?",
    ],
)
def test_sql_only_reads(filled, statement):
    with pytest.raises(InvalidInputError):
        filled.sql(statement)
    assert filled.sql("SELECT count(*) AS n FROM turns") == [{"n": 9}]
    assert not Path("other.db").exists()


SCORES = ("score", "relevance", "vector_score", "keyword_score", "recency_score")


def ids_in(rows):
    return [row["episode_id"] for row in rows]


def test_the_search_function_gives_what_search_gives(filled):
    rows, results = filled.sql("SELECT * FROM search('sourdough')"), filled.search("sourdough")
    assert len(rows) == 2
    assert rows == [
        {"episode_id": r.episode.id, "snippet": r.snippet}
        | {name: pytest.approx(getattr(r, name), abs=1e-4) for name in SCORES}
        for r in results
    ]
    assert ids_in(filled.sql("SELECT * FROM search(?, NULL, ?)", ["sourdough", "1"])) == [
        results[0].episode.id
    ]
    assert filled.sql("SELECT * FROM search(NULL)") == []


@pytest.mark.parametrize(
    "tables",
    [
        "search('words', 'bob') r JOIN episodes e ON e.id = r.episode_id",
        "episodes e CROSS JOIN search('words', 'bob') r ON e.id = r.episode_id",
        "episodes e, search('words', 'bob') r WHERE e.id = r.episode_id OR r.score > 2",
        "episodes e JOIN search('words', 'bob') r WHERE e.id = episode_id AND user_id = 'bob'",
    ],
)
def test_a_joined_search_keeps_to_its_user(filled, tables):
    assert filled.sql(f"SELECT e.user_id FROM {tables}") == [{"user_id": "bob"}]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT q.who, episode_id FROM q, search(q.words, q.who, q.k)",
        "SELECT q.who, episode_id FROM search(q.words, q.who, q.k), q",
        "SELECT q.who, episode_id FROM q LEFT JOIN search(q.words, q.who, 1)",
        "SELECT q.who, episode_id FROM search('sourdough', q.who, 1), q",
        "SELECT who, (SELECT episode_id FROM search(words, who)) AS episode_id FROM q",
    ],
)
def test_arguments_may_come_from_another_table(filled, statement):
    asked = "WITH q (words, who, k) AS (VALUES ('sourdough', 'bob', 1), ('bread', 'default', 1))"
    assert {row["who"]: row["episode_id"] for row in filled.sql(f"{asked} {statement}")} == {
        "bob": filled.get_episodes("s", user_id="bob")[0].id,
        "default": filled.get_episodes("s")[1].id,
    }


def test_the_search_function_follows_the_settings_for_a_missing_user(filled, open_store):
    bobs = [filled.get_episodes("s", user_id="bob")[0].id]
    as_bob = open_store(store={"default_user": "bob"})
    assert ids_in(as_bob.sql("SELECT * FROM search('words')")) == bobs
    strict = open_store(store={"require_user": True})
    assert ids_in(strict.sql("SELECT * FROM search('words', 'bob')")) == bobs
    for arguments in ("'words'", "'words', NULL, 3"):
        with pytest.raises(InvalidInputError, match=r"^a user must be named"):
            strict.sql(f"SELECT * FROM search({arguments})")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "query is missing"),
        ("x'00'", "query"),
        ("'a', ''", "user_id"),
        ("'a', 'bob', 'many'", "top_k"),
        ("'a', 'bob', -1", "top_k"),
        ("'a', 'bob', 1, 2", "too many arguments"),
    ],
)
def test_a_bad_argument_of_search_is_named(store, arguments, cause):
    with pytest.raises(InvalidInputError, match=cause):
        store.sql(f"SELECT * FROM search({arguments})")
