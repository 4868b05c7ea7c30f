"""Rebuild all that is derived, from the turns and the episodes' ranges."""

from itertools import groupby

import apsw

from episodestore.storage import (
    descriptions,
    episodes,
    keyword_index,
    scrubbing,
    turns,
    vector_rebuilding,
)
from episodestore.storage.integrity import blueprint, rules
from episodestore.storage.stretches import Describe


def mend(db: apsw.Connection, describe: Describe) -> None:
    """Vectors that are yet to be made stay pending."""
    db.pragma("defer_foreign_keys", True)
    db.execute("DROP TABLE IF EXISTS episodes_fts")  # it may be too damaged to be emptied
    vector_rebuilding.drop(db)
    for statement in blueprint.missing_parts(db).values():
        db.execute(statement)
    db.execute("REINDEX")
    _mend_tables(db)
    for session_key, span in vector_rebuilding.all_episodes(db):
        describe(db, span.key, turns.between(db, session_key, span.first, span.last))
    keyword_index.rebuild(db)
    vector_rebuilding.rebuild(db)
    scrubbing.mark_due(db)  # a shell deletes without zeroing


def _mend_tables(db: apsw.Connection) -> None:
    rules.add_functions(db)
    for rule in rules.RULES:
        rule.mend(db)
    _cover_loose_turns(db)
    # An LLM's summary may repeat words that were since edited out or deleted.
    for session_key, span in vector_rebuilding.all_episodes(db):
        own_turns = turns.between(db, session_key, span.first, span.last)
        document = keyword_index.document_of(db, session_key, span, own_turns)
        if not keyword_index.holds(db, span.key, document):
            descriptions.set_llm_summary(db, span.key, None)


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
