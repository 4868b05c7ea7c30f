"""Rows that are gathered must leave the index as rows written one by one do."""

import random

import apsw
import pytest

from episodestore.storage import keyword_rows


def new_index():
    db = apsw.Connection(":memory:")
    db.execute(
        """CREATE VIRTUAL TABLE episodes_fts USING fts5 (said, replied, context, content = '');
           CREATE VIRTUAL TABLE words USING fts5vocab (episodes_fts, instance)"""
    )
    return db


def words_in(db):
    return list(db.execute("SELECT * FROM words"))


def edit_at_random(db, rows, chance):
    for _ in range(30):
        if chance.random() < 0.03:
            keyword_rows.remove_all(db)
            rows.clear()
        keys = chance.sample(range(1, 9), 2)
        old = {key: rows.pop(key) for key in keys if key in rows}
        new = {key: tuple(chance.sample("abcdefg", 3)) for key in keys if chance.random() < 0.7}
        keyword_rows.replace(db, old, new)
        rows |= new


@pytest.mark.parametrize("most_held", [5, 1000])
@pytest.mark.parametrize("seed", range(10))
def test_any_edits_leave_the_words_of_the_last_rows(monkeypatch, seed, most_held):
    monkeypatch.setattr(keyword_rows, "MOST_HELD", most_held)
    db, rows, chance = new_index(), {}, random.Random(seed)
    for _ in range(5):
        with db, keyword_rows.gathered(db):
            edit_at_random(db, rows, chance)
        expected = [
            (word, key, column, 0)
            for key, row in rows.items()
            for word, column in zip(row, ("said", "replied", "context"), strict=True)
        ]
        assert sorted(words_in(db)) == sorted(expected)


def test_rows_in_bulk_are_merged_less_and_leave_the_setting_as_it_was():
    def after_five_commits(indexing):
        db = new_index()
        db.execute("INSERT INTO episodes_fts (episodes_fts, rank) VALUES ('automerge', 2)")
        for key in range(5):
            with db, indexing(db):
                keyword_rows.replace(db, {}, {key: (" ".join(map(str, range(40_000))), "", "")})
        assert db.execute("SELECT v FROM episodes_fts_config WHERE k = 'automerge'").get == 2
        return db.execute("SELECT count(DISTINCT segid) FROM episodes_fts_idx").get, words_in(db)

    in_bulk, gathered = map(after_five_commits, (keyword_rows.in_bulk, keyword_rows.gathered))
    assert in_bulk[0] == 5 > gathered[0] and in_bulk[1] == gathered[1]


def test_rows_of_a_failed_transaction_are_never_written():
    db = new_index()
    with pytest.raises(KeyError), db, keyword_rows.gathered(db):
        keyword_rows.replace(db, {}, {1: ("lost", "", "")})
        raise KeyError
    keyword_rows.replace(db, {}, {2: ("kept", "", "")})
    assert words_in(db) == [("kept", 2, "said", 0)]
