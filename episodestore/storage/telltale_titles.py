"""Remove the titles that repeat forgotten words. Sources make titles of a conversation's words."""

import re
from collections.abc import Iterable, Sequence

import apsw

from episodestore.storage import sessions, turns
from episodestore.storage.sessions import TitleRank
from episodestore.storage.turns import StoredTurn

WORD = re.compile(r"\w+")
# A fork or a thread is titled by turns that its parent holds, or the parent by the fork's.
LINEAGE = """
    WITH RECURSIVE
    above (key, parent_id) AS (
        SELECT key, parent_id FROM stored_sessions WHERE key = :key
        UNION SELECT s.key, s.parent_id
        FROM above JOIN stored_sessions s ON s.user_key = :user AND s.id = above.parent_id),
    below (key, id) AS (
        SELECT key, id FROM stored_sessions WHERE key = :key
        UNION SELECT s.key, s.id
        FROM below CROSS JOIN stored_sessions s INDEXED BY sessions_by_parent
          ON s.parent_id = below.id AND s.user_key = :user)
    SELECT key, title FROM stored_sessions
    WHERE key IN (SELECT key FROM above UNION SELECT key FROM below)
      AND title IS NOT NULL AND title_rank != :caller"""


def clear(db: apsw.Connection, session_key: int, gone: Sequence[StoredTurn]) -> None:
    """Call once the turns have left the session. A title may have cut its last word short."""
    lost = _text(gone)

    user_key = sessions.row(db, session_key).user_key
    values = {"key": session_key, "user": user_key, "caller": int(TitleRank.CALLER)}
    for key, title in list(db.execute(LINEAGE, values)):
        words = {word for word in WORD.findall(title.casefold()) if word in lost}
        for holder in {session_key, key}:
            words = _missing_from(db, holder, words)
        if words:
            sessions.withhold_title(db, key)


def _missing_from(db: apsw.Connection, session_key: int, words: set[str]) -> set[str]:
    """A title's words mostly stand in the first turns, so the others are seldom read."""
    for turn in turns.each_of(db, session_key):
        text = _text([turn])
        if not (words := {word for word in words if word not in text}):
            break
    return words


def _text(some: Iterable[StoredTurn]) -> str:
    return "\n".join(turn.labelled for turn in some).casefold()
