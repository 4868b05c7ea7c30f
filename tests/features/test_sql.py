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
