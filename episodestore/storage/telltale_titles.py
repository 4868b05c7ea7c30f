"""Remove the titles that repeat forgotten words. Sources make titles of a conversation's words."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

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

    @cache
    def text_of(key: int) -> str:
        return _text(turns.between(db, key, 0))

    user_key = sessions.row(db, session_key).user_key
    values = {"key": session_key, "user": user_key, "caller": int(TitleRank.CALLER)}
    for key, title in list(db.execute(LINEAGE, values)):
        if any(
            word in lost and word not in text_of(session_key) and word not in text_of(key)
            for word in WORD.findall(title.casefold())
        ):
            sessions.withhold_title(db, key)


def _text(some: Iterable[StoredTurn]) -> str:
    return "\n".join(turn.labelled for turn in some).casefold()
