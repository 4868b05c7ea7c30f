"""Correct a bad import: take out what some files brought, so that they can be read afresh."""

from collections.abc import Sequence
from dataclasses import dataclass

from episodestore.core import Core
from episodestore.errors import UnreadableError
from episodestore.ingest.importing import import_all, rehearsal
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.storage import erasing, files, known_turns, users


@dataclass(frozen=True)
class Replaced:
    """A session that would go. One that was forgotten has no id, and would come back."""

    key: int | None  # none if the files only hold a copy of turns that were forgotten elsewhere
    id: str | None
    title: str | None
    turns: int
    stamps: Sequence[int] = ()  # of its forgotten turns


def sessions_to_replace(core: Core, user_id: str, sources: Sequence[OfferedFile]) -> list[Replaced]:
    """The sessions that came from these files, or that these files hold."""
    tally = Tally()
    with core.database.reading() as db:
        newest = db.execute("SELECT coalesce(max(key), 0) FROM stored_sessions").get
    with rehearsal(core.settings) as copy:
        import_all(copy, sources, tally, afresh=True)
        with copy.database.reading() as db:
            stamps = {key: known_turns.stamps_of(db, key) for key in sorted(tally.session_keys)}
    if tally.errors:
        raise UnreadableError(f"nothing was replaced, because of {tally.errors[0]}")
    with core.reading_as(user_id) as (db, user_key):
        rows = db.execute(
            """SELECT key, id, title, (SELECT count(*) FROM stored_turns WHERE session_key = s.key),
                      source
               FROM stored_sessions s WHERE user_key = ? AND key <= ? ORDER BY key""",
            (user_key, newest),
        )
        known = [
            Replaced(key, session_id, title, turns, stamps.get(key, ()))
            for key, session_id, title, turns, source in rows
            if key in tally.session_keys or source in tally.paths_read
        ]
    copies = [each for key, each in stamps.items() if each and key > newest]
    return known + [Replaced(None, None, None, 0, each) for each in copies]


def remove(core: Core, sessions: Sequence[Replaced], sources: Sequence[OfferedFile]) -> None:
    with core.database.writing() as db:
        for session in sessions:
            if session.key:
                erasing.delete_session(db, session.key)
        stamps = [stamp for session in sessions for stamp in session.stamps]
        for user_id in {source.user_id for source in sources}:
            erasing.unforget(db, users.key_of(db, user_id), stamps)
            files.mark_unread(db, users.key_of(db, user_id))  # others may have fed these sessions
        for source in sources:
            files.delete(db, users.key_of(db, source.user_id), source.name)
