"""Choose the sessions to export, and read them from one consistent view of the file."""

import json
from collections.abc import Generator
from datetime import UTC
from typing import Self

import apsw

from episodestore.basics import arguments
from episodestore.basics.conversations import Conversation
from episodestore.basics.times import now
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.features.exporting.formats import FORMATS, Format, WholeSession, write
from episodestore.search.options import read_bounds
from episodestore.storage import lookup, sessions
from episodestore.storage.queries import selection

__all__ = ["FORMATS", "Choice", "Format", "as_conversation", "export"]


class Choice(selection.Selection):
    """A selection as a caller gives it."""

    @classmethod
    def checked(
        cls, settings: Settings, session_id: object, project: object, since: object, until: object
    ) -> Self:
        return cls(
            None if session_id is None else arguments.identifier(session_id, "session_id"),
            arguments.optional_text(project, "project"),
            *read_bounds(since, until, now(), settings),
        )


def export(
    core: Core, user_id: str, choice: Choice, format: object, raw: object
) -> Generator[str, None, None]:
    chosen_format, is_raw = arguments.one_of(format, "format", FORMATS), arguments.flag(raw, "raw")
    with core.reading_as(user_id) as (db, user_key):
        keys = selection.session_keys(db, user_key, choice)
        yield from write((_load(db, key) for key in keys), chosen_format, is_raw)


def as_conversation(db: apsw.Connection, key: int) -> Conversation:
    """A session as an import of its JSON export sees it."""
    from episodestore.readers.formats import own_export  # the readers are slow to import

    (session,) = json.loads("".join(write([_load(db, key)], "json", raw=True)))["sessions"]
    return own_export.conversation_of(session, UTC)


def _load(db: apsw.Connection, key: int) -> WholeSession:
    states = selection.episode_states(db, key)
    extras = [{"closed": closed, "llm_summary": summary} for closed, summary in states]
    row = sessions.row(db, key)
    title_by = sessions.TitleRank(row.title_rank).name.lower() if row.title_rank else None
    return WholeSession(
        lookup.session(db, key), lookup.episodes_of(db, key), extras, row.origin, title_by
    )
