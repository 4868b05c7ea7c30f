"""Mend the plain tables, and start all that is derived from them afresh."""

from itertools import groupby

import apsw

from episodestore.storage import (
    chores,
    descriptions,
    episodes,
    keyword_index,
    scrubbing,
    vector_rebuilding,
)
from episodestore.storage.database import Database
from episodestore.storage.integrity import blueprint, rules, verifying
from episodestore.storage.stretches import Describe

EPISODES_A_STEP = 100


def mend(database: Database, describe: Describe) -> None:
    """It looks without the write lock. Vectors and descriptions are left to chores."""
    _mend_schema(database)
    _mend_tables(database)
    _describe_edited_episodes(database, describe)
    with database.writing_a_step() as db:
        db.execute("DROP TABLE episodes_fts")  # it may be too damaged to be emptied
        _make_missing_parts(db)
        db.execute("UPDATE stored_episodes SET keyword_recipe = ?", (keyword_index.NOT_INDEXED,))
        vector_rebuilding.begin(db)
        chores.ask_for(db, "index_words")
        chores.ask_for(db, "describe")
        scrubbing.mark_due(db)  # a shell deletes without zeroing
    _fill_keyword_index(database)


def _mend_schema(database: Database) -> None:
    with database.reading() as db:
        is_damaged = verifying.damage(db) is not None
    with database.writing_a_step() as db:
        _make_missing_parts(db)
        if is_damaged:
            db.execute("REINDEX")


def _make_missing_parts(db: apsw.Connection) -> None:
    for statement in blueprint.missing_parts(db).values():
        db.execute(statement)


def _mend_tables(database: Database) -> None:
    for place, rule in enumerate(rules.RULES):
        with database.reading() as db:
            rules.add_functions(db)
            if not rule.count(db):
                continue
        with database.writing_a_step() as db:
            db.pragma("defer_foreign_keys", True)
            rules.add_functions(db)
            for each in rules.RULES[place:] if rule.leaves_orphans else [rule]:
                each.mend(db)
    with database.reading() as db:
        if not rules.turns_in_no_episode(db):
            return
    with database.writing_a_step() as db:
        _cover_loose_turns(db)


def _describe_edited_episodes(database: Database, describe: Describe) -> None:
    """These cannot wait for the chore, since the vector index copies an episode's times."""
    with database.reading() as db:
        keys = [span.key for _, span in vector_rebuilding.all_episodes(db)]
        edited = [key for key in keys if _is_reworded(db, key) or _is_mismeasured(db, key)]
    for start in range(0, len(edited), EPISODES_A_STEP):
        with database.writing_a_step() as db:
            for key in edited[start : start + EPISODES_A_STEP]:
                if not episodes.place_of(db, key):
                    continue
                if _is_reworded(db, key):  # an LLM's summary may repeat words that have gone
                    descriptions.set_llm_summary(db, key, None)
                describe(db, key, episodes.with_turns(db, key)[2])


def _is_reworded(db: apsw.Connection, key: int) -> bool:
    document = keyword_index.document_of(db, *episodes.with_turns(db, key))
    return not keyword_index.holds(db, key, document)


def _is_mismeasured(db: apsw.Connection, key: int) -> bool:
    _, _, own_turns = episodes.with_turns(db, key)
    return descriptions.measures(db, key) != descriptions.Measures.of(own_turns)


def _fill_keyword_index(database: Database) -> None:
    """The chore would do it too, but backwards and one by one, which FTS5 takes far more slowly."""
    keys = [0]
    while keys:
        with database.writing_a_step() as db:
            rows = db.execute(
                """SELECT key FROM stored_episodes
                   WHERE key > ? AND keyword_recipe = ? ORDER BY key LIMIT ?""",
                (keys[-1], keyword_index.NOT_INDEXED, EPISODES_A_STEP),
            )
            keys = [key for (key,) in rows]
            keyword_index.index_all(db, keys)


def _cover_loose_turns(db: apsw.Connection) -> None:
    """Turns are the truth: those whose episode was deleted get a new one, to be cut again."""

    def gap_of(place: tuple[int, int]) -> tuple[int, int]:
        """The session, and the number that an episode at this place would have."""
        earlier = db.execute(
            """SELECT sequence_num + 1 FROM stored_episodes
               WHERE session_key = ? AND first_position < ? ORDER BY first_position DESC LIMIT 1""",
            place,
        )
        return place[0], earlier.get or 0

    gaps = [(gap, list(places)) for gap, places in groupby(rules.turns_in_no_episode(db), gap_of)]
    for (session_key, number), places in reversed(gaps):
        first, last = places[0][1], places[-1][1]
        following = episodes.overlapping(db, session_key, last + 1, limit=1)
        if following and following[0].sequence_num <= number:
            db.execute(
                """UPDATE stored_episodes SET sequence_num = sequence_num + 1
                   WHERE session_key = ? AND first_position > ?""",
                (session_key, last),
            )
        key = episodes.insert(db, session_key, first, last, number)
        if following:
            episodes.seal(db, key)
