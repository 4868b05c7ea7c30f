"""The API's way in: check all that the caller gave, commit the text, then finish the session."""

from dataclasses import dataclass
from typing import Any, Self

import apsw

from episodestore.basics import arguments
from episodestore.basics.conversations import Message
from episodestore.basics.times import now, to_ms
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.ingest import appending, pending
from episodestore.ingest.identity import ids
from episodestore.readers import caller_turns
from episodestore.records import Episode, Session
from episodestore.storage import episodes, lookup, sessions, turns, users
from episodestore.storage.sessions import TitleRank


@dataclass(frozen=True)
class SessionChange:
    """Which session a call is about, and what it says of it. None leaves a field as it is."""

    user_id: str
    session_id: str
    project: str | None
    title: str | None
    metadata: dict[str, Any]

    @classmethod
    def checked(
        cls,
        core: Core,
        user_id: str,
        session_id: object,
        project: object = None,
        title: object = None,
        metadata: object = None,
    ) -> Self:
        return cls(
            user_id,
            arguments.identifier(session_id, "session_id"),
            None if project is None else core.cleaner.text(arguments.text(project, "project")),
            None if title is None else core.cleaner.text(arguments.text(title, "title")),
            core.cleaner.metadata(arguments.json_object(metadata, "metadata")),
        )

    def apply(self, db: apsw.Connection, *, create: bool = True) -> int:
        """Returns the session's key."""
        if create:
            key = sessions.ensure(db, users.ensure(db, self.user_id), self.session_id)
        else:
            key = lookup.session_key(db, users.key_of(db, self.user_id), self.session_id)
        if self.project is not None:
            sessions.set_project(db, key, self.project or None)
        if self.title is not None:
            sessions.set_title(db, key, self.title or None, TitleRank.CALLER)
        sessions.merge_metadata(db, key, self.metadata)
        return key


def add_episode(
    core: Core, change: SessionChange, given_turns: object, metadata: object, wait: bool = True
) -> Episode:
    messages = checked_messages(core, given_turns)
    own_metadata = core.cleaner.metadata(arguments.json_object(metadata, "metadata"))
    if not messages:
        raise InvalidInputError("turns must hold at least one turn with text")
    with core.database.writing() as db:
        session_key = change.apply(db)
        new, _ = apply_growth(db, session_key, messages)
        if new:
            key = appending.append_episode(db, session_key, new, own_metadata)
        else:  # the call is a repeat, as after a timeout
            at = turns.with_message_id(db, session_key, messages[0].id or "")[0].position
            key = episodes.overlapping(db, session_key, at, at)[0].key
        as_committed = lookup.episode(db, key)
    finish(core, session_key, wait)
    return as_committed


def add_turns(
    core: Core, change: SessionChange, given_turns: object, wait: bool = True
) -> list[Episode]:
    if not (messages := checked_messages(core, given_turns)):
        return []
    with core.database.writing() as db:
        key = change.apply(db)
        new, touched = apply_growth(db, key, messages)
        tail = episodes.last_of(db, key)
        if new:
            start = sessions.row(db, key).next_position
            appending.append_turns(db, key, new, core.settings.episodes)
            touched += range(start, start + len(new))
    finish(core, key, wait)
    if not touched:
        return []
    with core.database.reading() as db:
        spans = episodes.overlapping(db, key, min(touched), max(touched))
        if new and tail and not tail.closed:  # the new turns may have settled a cut before them
            earlier = episodes.overlapping(db, key, tail.first, spans[0].first - 1 if spans else -1)
            spans = [s for s in earlier if (s.first, s.last) != (tail.first, tail.last)] + spans
        return [lookup.episode(db, span.key) for span in spans]


def update_session(core: Core, change: SessionChange) -> Session:
    with core.database.writing() as db:
        return lookup.session(db, change.apply(db, create=False))


def end_session(core: Core, change: SessionChange) -> Session:
    with core.database.writing() as db:
        key = change.apply(db, create=False)
        sessions.end(db, key, to_ms(now()))
        ended = lookup.session(db, key)
    pending.finish(core, key)
    return ended


def finish(core: Core, session_key: int, wait: bool) -> None:
    if wait:
        pending.finish(core, session_key)
    else:
        core.background.ask(session_key, lambda: pending.finish(core, session_key))


def checked_messages(core: Core, given_turns: object) -> list[Message]:
    messages = caller_turns.to_messages(
        given_turns, core.settings.store.zone, read_paths=core.settings.images.read_paths
    )
    return [message for message in map(core.cleaner.message, messages) if not message.is_empty]


def apply_growth(
    db: apsw.Connection, session_key: int, messages: list[Message]
) -> tuple[list[Message], list[int]]:
    """Extend the turns that have grown. Returns the new messages, and the grown ones' positions."""
    changes = ids.changes_from_caller(db, session_key, messages)
    for position, message in changes.grown.items():
        appending.extend_turn(db, session_key, position, message)
    return changes.new, list(changes.grown)
