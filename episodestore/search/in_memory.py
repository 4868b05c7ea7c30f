"""Score candidates from outside the file with the file's own statement, on a copy in memory."""

from collections.abc import Collection, Container, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import apsw

from episodestore.basics.times import to_ms
from episodestore.config.settings import Settings
from episodestore.records import Session
from episodestore.search.file_index import read_entry
from episodestore.search.index import Entry, Shortlist
from episodestore.search.options import Options
from episodestore.search.planning import plan_for_all
from episodestore.search.query import Query
from episodestore.search.scope import Scope
from episodestore.search.shortlisting import Tables
from episodestore.search.statement import whole
from episodestore.search.terms import Term
from episodestore.storage import episodes, keyword_index, keyword_text, lookup, turns, users
from episodestore.storage.connecting import connect
from episodestore.storage.keyword_index import Document
from episodestore.text.words import TOKENIZER


class Candidate(NamedTuple):
    entry: Entry
    document: Document


class Found(NamedTuple):
    """Candidates in the order in which they were stored, and what is known of all the others."""

    candidates: Sequence[Candidate]
    episode_count: int
    term_counts: Mapping[Term, int]  # a term that is missing is counted among the candidates
    named_sessions: Collection[str]


def read_candidate(
    db: apsw.Connection, user_id: str | None, episode_id: str
) -> tuple[Candidate, Session, int] | None:
    """All that ranking needs of an episode, with its session and that one's key. None if gone."""
    place = db.execute(
        """SELECT key, session_key, first_position FROM change_subjects
           WHERE episode_id = ? AND user_id = coalesce(?, user_id)""",
        (episode_id, user_id),
    ).get
    if not place:
        return None
    key, session_key, first = place
    span = episodes.overlapping(db, session_key, first, first)[0]
    if not (own_turns := turns.between(db, session_key, span.first, span.last)):
        return None  # they were deleted by hand
    document = keyword_index.document_of(db, session_key, span, own_turns)
    return Candidate(read_entry(db, key), document), lookup.session(db, session_key), session_key


def shortlist(
    found: Found, query: Query, options: Options, settings: Settings, known: Container[str]
) -> Shortlist:
    by_key = dict(enumerate(found.candidates, 1))
    named = [k for k, c in by_key.items() if c.entry.episode.session_id in found.named_sessions]
    with closing(connect(Path(":memory:"), 0)) as db:
        db.execute("BEGIN")  # or the keyword index is written out for each row
        tokenizer = " ".join(f"'{word}'" for word in ("porter", *TOKENIZER))
        db.execute(whole("in_memory", tokenizer=tokenizer))
        for key, candidate in by_key.items():
            _insert(db, key, candidate)
        everything = Scope.of(users.NOBODY, {})
        tables = Tables(db, everything, found.episode_count, lambda key: by_key[key].entry)
        query, terms = tables.weigh(query, options, known, found.term_counts)
        statement = plan_for_all(users.NOBODY, query, terms, options, settings.search, named)
        return tables.shortlist(query, terms, statement, options, settings.search)


def _insert(db: apsw.Connection, key: int, candidate: Candidate) -> None:
    """Each has a session to itself, since those of two files may share an id."""
    own = candidate.entry.episode.turns
    times = [to_ms(turn.timestamp) for turn in own]
    extent = (own[0].position, own[-1].position, min(times), max(times))
    db.execute("INSERT INTO stored_sessions VALUES (?, ?)", (key, users.NOBODY))
    db.execute(
        "INSERT INTO stored_episodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (key, users.NOBODY, key, candidate.entry.episode.id, *extent),
    )
    db.executemany(
        "INSERT INTO turn_vectors (session_key, part, position, length, vector) VALUES (?,?,?,?,?)",
        [(key, part, *window) for part, window in enumerate(candidate.entry.windows)],
    )
    db.execute(
        "INSERT INTO episodes_fts (rowid, said, replied, context) VALUES (?, ?, ?, ?)",
        (key, *map(keyword_text.indexable, candidate.document)),
    )
