"""Do the file's pages, its tables and its two indexes agree? Nothing here writes."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import apsw

from episodestore.storage import (
    descriptions,
    keyword_index,
    packs,
    scrubbing,
    turns,
    vector_index,
    vector_rebuilding,
)
from episodestore.storage.digests import digest
from episodestore.storage.episodes import Span
from episodestore.storage.integrity import blueprint, rules
from episodestore.storage.turns import StoredTurn
from episodestore.storage.users import KEY_BITS

UNFINISHED_ERASURE = "an erasure is unfinished, so forgotten words may be left in the file's bytes"


def damage(db: apsw.Connection) -> str | None:
    """The first thing that SQLite itself finds wrong."""
    try:
        verdict = str(db.execute("PRAGMA integrity_check(1)").get)
    except apsw.CorruptError as error:
        return str(error)
    return None if verdict == "ok" else verdict.splitlines()[-1]


def disagreements(db: apsw.Connection) -> list[str]:
    """What a repair would put right. A stage is tried only if those that it rests on are sound."""
    if missing := blueprint.missing_parts(db):
        return [f"missing from the schema: {', '.join(missing)}"]
    rules.add_functions(db)
    counts = Counter({rule.breach: rule.count(db) for rule in rules.RULES})
    counts["turns in no episode"] = len(rules.turns_in_no_episode(db))
    counts = +counts or Counter(_index_faults(db))
    found = [f"{breach}: {count:,}" for breach, count in counts.items()]
    if vector_rebuilding.is_needed(db):
        found.append("the vector index is missing, as after `backup --plain`")
    if scrubbing.is_due(db):
        found.append(UNFINISHED_ERASURE)
    return found


def _index_faults(db: apsw.Connection) -> Iterator[str]:
    worded = {key for (key,) in db.execute("SELECT rowid FROM episodes_fts")}
    waiting = {
        key
        for (key,) in db.execute(
            "SELECT key FROM stored_episodes WHERE keyword_recipe = ?", (keyword_index.NOT_INDEXED,)
        )
    }
    has_table = vector_rebuilding.is_whole(db)
    placed = {key for (key,) in db.execute("SELECT rowid FROM episodes_vec")} if has_table else ()
    everything = vector_rebuilding.all_episodes(db)
    for session_key, span in everything:
        own_turns = turns.between(db, session_key, span.first, span.last)
        document = keyword_index.document_of(db, session_key, span, own_turns)
        is_worded = span.key in worded or span.key in waiting
        if not (is_worded and keyword_index.holds(db, span.key, document)):
            yield "episodes that are wrong or missing in the keyword index"
        if descriptions.measures(db, span.key) != descriptions.Measures.of(own_turns):
            yield "episodes whose times or length are not those of their turns"
        if has_table and not span.pending and not _has_true_row(db, session_key, span, own_turns):
            yield "episodes that are wrong or missing in the vector index"
    keys = {span.key for _, span in everything}
    yield from ("deleted episodes in the keyword index" for key in worded if key not in keys)
    yield from ("deleted episodes in the vector index" for key in placed if key not in keys)
    for _, group in groupby(packs.within(db, 0, 1 << 62), lambda p: p.first_key >> KEY_BITS):
        from episodestore.storage.packs import making  # it loads numpy

        own = list(group)
        if not packs.have_no_gap(own) or not all(making.is_true(db, pack) for pack in own):
            yield "users whose packs disagree with their episodes"


def _has_true_row(
    db: apsw.Connection, session_key: int, span: Span, own_turns: list[StoredTurn]
) -> bool:
    vectors = vector_index.of_turns(db, session_key, span.first, span.last)
    row = db.execute(
        """SELECT v.bits, v.project, s.project FROM stored_episodes e
           JOIN stored_sessions s ON s.key = e.session_key
           CROSS JOIN episodes_vec v ON v.rowid = e.key
           WHERE e.key = ? AND (+v.user_key, +v.earliest_at, +v.latest_at)
                             = (s.user_key, e.earliest_at, e.latest_at)""",
        (span.key,),
    ).get
    if not row or any(turn.position not in vectors for turn in own_turns):
        return False
    bits, project_digest, project = row
    return bool(
        project_digest == digest(project) and bits == vector_index.bits_of(own_turns, vectors)
    )
