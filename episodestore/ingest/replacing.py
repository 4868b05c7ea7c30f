"""Correct a bad import: take out what some files brought, so that they can be read afresh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from episodestore.core import Core
from episodestore.errors import UnreadableError
from episodestore.ingest.importing import import_all, rehearsal
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.storage import erasing, known_turns, sessions, turns, users
from episodestore.storage.sources import files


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
        newest = sessions.newest_key(db)
    with rehearsal(core.settings) as copy:
        import_all(copy, sources, tally, afresh=True)
        with copy.database.reading() as db:
            stamps = {key: known_turns.stamps_of(db, key) for key in sorted(tally.session_keys)}
    if tally.errors:
        raise UnreadableError(f"nothing was replaced, because of {tally.errors[0]}")
    with core.reading_as(user_id) as (db, user_key):
        rows = {key: sessions.row(db, key) for key in sessions.keys_of(db, user_key)}
        known = [
            Replaced(key, row.id, row.title, turns.count(db, key), stamps.get(key, ()))
            for key, row in rows.items()
            if key <= newest and (key in tally.session_keys or row.source in tally.paths_read)
        ]
    copies = [each for key, each in stamps.items() if each and key > newest]
    return known + [Replaced(None, None, None, 0, each) for each in copies]


def remove(
    core: Core, replaced: Sequence[Replaced], sources: Sequence[OfferedFile]
) -> list[OfferedFile]:
    """Returns the files as they are now to be read."""
    with core.database.writing() as db:
        for session in replaced:
            if session.key:
                erasing.delete_session(db, session.key)
        stamps = [stamp for session in replaced for stamp in session.stamps]
        for user_id in {source.user_id for source in sources}:
            erasing.unforget(db, users.key_of(db, user_id), stamps)
            files.mark_unread(db, users.key_of(db, user_id))  # others may have fed these sessions
        for source in sources:
            files.delete(db, users.key_of(db, source.user_id), source.name)
    return [replace(source, may_revive=True) for source in sources]
