"""Choose the sessions to export, and read them from one consistent view of the file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import apsw

from episodestore.basics import arguments
from episodestore.basics.times import now
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.features.exporting.formats import FORMATS, Format, WholeSession, write
from episodestore.search.options import read_bounds
from episodestore.storage import lookup, sessions

__all__ = ["FORMATS", "Choice", "Format", "export"]


@dataclass(frozen=True)
class Choice:
    """Sessions are exported whole. One is in the period when any of its turns is."""

    session_id: str | None
    project: str | None
    since: int | None
    until: int | None

    @classmethod
    def checked(
        cls, settings: Settings, session_id: object, project: object, since: object, until: object
    ) -> Self:
        return cls(
            None if session_id is None else arguments.identifier(session_id, "session_id"),
            arguments.optional_text(project, "project"),
            *read_bounds(since, until, now(), settings),
        )


def export(core: Core, user_id: str, choice: Choice, format: object, raw: object) -> Iterator[str]:
    chosen_format, is_raw = arguments.one_of(format, "format", FORMATS), arguments.flag(raw, "raw")
    with core.reading_as(user_id) as (db, user_key):
        if choice.session_id:
            lookup.session_key(db, user_key, choice.session_id)  # raises if there is none
        keys = db.execute(
            """SELECT key FROM stored_sessions s
               WHERE user_key = :user AND id = coalesce(:session_id, id)
                 AND (:project IS NULL OR project = :project)
                 AND (coalesce(:since, :until) IS NULL OR EXISTS (
                     SELECT 1 FROM stored_turns WHERE session_key = s.key
                        AND created_at >= coalesce(:since, created_at)
                        AND created_at < coalesce(:until, created_at + 1)))
               ORDER BY started_at, key""",
            vars(choice) | {"user": user_key},
        )
        yield from write((_load(db, key) for (key,) in keys), chosen_format, is_raw)


def _load(db: apsw.Connection, key: int) -> WholeSession:
    rows = db.execute(
        """SELECT closed, llm_summary FROM stored_episodes
           WHERE session_key = ? ORDER BY first_position""",
        (key,),
    )
    extras = [{"closed": bool(closed), "llm_summary": summary} for closed, summary in rows]
    origin, rank = sessions.column(db, key, "origin, title_rank")
    title_by = sessions.TitleRank(rank).name.lower() if rank else None
    return WholeSession(
        lookup.session(db, key), lookup.episodes_of(db, key), extras, origin, title_by
    )
