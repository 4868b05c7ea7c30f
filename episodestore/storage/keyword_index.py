"""The FTS5 index: one row for each episode."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import apsw

from episodestore.storage import facts, keyword_text, turns
from episodestore.storage.digests import digest
from episodestore.storage.episodes import COLUMNS, Span
from episodestore.storage.turns import StoredTurn

# How much of the turn before an episode is indexed with it, so that a question finds its answer.
OVERLAP_CHARACTERS = 400
EPISODES_AT_ONCE = 1000
MERGE_GROWTH, LEAST_TURNS_TO_MERGE = 1.1, 5000
MERGE_PAGES = 500


class Document(NamedTuple):
    """An episode's text, in columns that a search weighs differently."""

    said: str
    replied: str
    context: str

    @property
    def digest(self) -> int:
        return digest(*self)


def document_of(
    db: apsw.Connection, session_key: int, span: Span, own_turns: Sequence[StoredTurn]
) -> Document:
    title, metadata = db.execute(
        """SELECT iif(s.title_rank > 1, s.title, NULL), e.metadata
           FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key = ?""",
        (span.key,),
    ).get
    previous = turns.before(db, session_key, span.first)
    given = json.loads(metadata)
    context = [_ending(previous.content) if previous else title]
    context += [given.get("topic"), given.get("summary")]
    return Document(
        said="\n".join(turn.labelled for turn in own_turns if turn.role == "user"),
        replied="\n".join(turn.labelled for turn in own_turns if turn.role != "user"),
        context="\n".join(text for text in context if isinstance(text, str)),
    )


def replace(db: apsw.Connection, old: Mapping[int, Document], new: Mapping[int, Document]) -> None:
    """Both map episode keys to documents. FTS5 writes fastest in the order of its rowids."""
    db.executemany(
        """INSERT INTO episodes_fts (episodes_fts, rowid, said, replied, context)
           VALUES ('delete', ?, ?, ?, ?)""",
        [(key, *map(keyword_text.indexable, old[key])) for key in sorted(old)],
    )
    db.executemany(
        "INSERT INTO episodes_fts (rowid, said, replied, context) VALUES (?, ?, ?, ?)",
        [(key, *map(keyword_text.indexable, new[key])) for key in sorted(new)],
    )
    db.executemany(
        "UPDATE stored_episodes SET keyword_digest = ? WHERE key = ?",
        [(document.digest, key) for key, document in new.items()],
    )


def holds(db: apsw.Connection, key: int, document: Document) -> bool:
    indexed = db.execute("SELECT keyword_digest FROM stored_episodes WHERE key = ?", (key,)).get
    return bool(indexed == document.digest)


def is_current(db: apsw.Connection) -> bool:
    return bool(facts.get(db, "keyword_text_version") == keyword_text.VERSION)


def rebuild(db: apsw.Connection) -> None:
    db.execute("INSERT INTO episodes_fts (episodes_fts) VALUES ('delete-all')")
    index_all(db, [key for (key,) in db.execute("SELECT key FROM stored_episodes ORDER BY key")])
    facts.put(db, "keyword_text_version", keyword_text.VERSION)


def index_all(db: apsw.Connection, keys: Sequence[int]) -> None:
    """Index episodes that the index lacks."""
    for start in range(0, len(keys), EPISODES_AT_ONCE):
        documents = {}
        for key in keys[start : start + EPISODES_AT_ONCE]:
            session_key, *fields = db.execute(
                f"SELECT session_key, {COLUMNS} FROM stored_episodes WHERE key = ?", (key,)
            ).get
            span = Span._make(fields)
            own_turns = turns.between(db, session_key, span.first, span.last)
            documents[key] = document_of(db, session_key, span, own_turns)
        replace(db, {}, documents)


def needs_merging(db: apsw.Connection) -> bool:
    """Whether so much has been added since the last full merge that another would pay."""
    merged_at = facts.get(db, "keywords_merged_at") or 0
    return bool(_newest_turn(db) > MERGE_GROWTH * merged_at + LEAST_TURNS_TO_MERGE)


def merge_some(db: apsw.Connection) -> None:
    """One short step towards an index of a single segment, which is a third quicker to search."""
    # A negative number of pages starts such a merge, and a positive one carries it on.
    pages = MERGE_PAGES if facts.get(db, "keywords_merging") else -MERGE_PAGES
    changes = db.total_changes()
    db.execute("INSERT INTO episodes_fts (episodes_fts, rank) VALUES ('merge', ?)", (pages,))
    is_done = db.total_changes() - changes < 2
    facts.put(db, "keywords_merging", not is_done)
    if is_done:
        facts.put(db, "keywords_merged_at", _newest_turn(db))


def _newest_turn(db: apsw.Connection) -> int:
    return int(db.execute("SELECT max(key) FROM stored_turns").get or 0)


def _ending(text: str) -> str:
    return text if len(text) <= OVERLAP_CHARACTERS else text[-OVERLAP_CHARACTERS:].split(" ", 1)[-1]
