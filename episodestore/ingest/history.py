"""A session as an application's history of record: its messages kept whole, and its edits."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import apsw

from episodestore.basics import arguments
from episodestore.basics.conversations import Message
from episodestore.basics.times import from_ms, now, to_ms
from episodestore.core import Core
from episodestore.errors import InvalidInputError, NotFoundError
from episodestore.ingest import api, appending
from episodestore.ingest.editing import refresh_description, replace_message, set_metadata
from episodestore.readers import whole_messages
from episodestore.records import Episode, Forgotten, Turn
from episodestore.storage import (
    descriptions,
    episodes,
    erasing,
    lookup,
    scrubbing,
    sessions,
    turn_extras,
    turns,
    users,
)
from episodestore.storage.turns import StoredTurn


def add_messages(core: Core, change: api.SessionChange, given: object, wait: bool) -> list[Turn]:
    at = now()
    messages = [_kept_whole(core, each, to_ms(at)) for each in whole_messages.plain_list(given)]
    if not messages:
        return []
    with core.database.writing() as db:
        key = change.apply(db)
        start = sessions.row(db, key).next_position
        appending.append_turns(db, key, _with_free_ids(db, key, messages), core.settings.episodes)
        added = lookup.turns_between(db, key, start)
    api.finish(core, key, wait)
    return added


def last_turns(core: Core, user_id: str, session_id: object, last: object) -> list[Turn]:
    name = arguments.identifier(session_id, "session_id")
    count = None if last is None else arguments.whole_number(last, "last", least=0)
    with core.reading_as(user_id) as (db, user_key):
        key = lookup.session_key(db, user_key, name)
        first = 0 if count is None else turns.start_of_last(db, key, count)
        return lookup.turns_between(db, key, first)


def last_messages(
    core: Core, user_id: str, session_id: object, last: int | None
) -> list[dict[str, Any]]:
    # One more than is wanted tells whether the history is cut.
    count = None if last is None else arguments.whole_number(last, "last", least=0) + 1
    held = last_turns(core, user_id, session_id, count)
    if len(held) == count:  # a model refuses a result whose call it is not shown
        opening = next((n for n, turn in enumerate(held) if n and _can_open(turn)), len(held))
        held = held[opening:]
    return [
        turn.message or {"role": turn.role, "content": turn.content}
        for turn in held
        if turn.message or turn.role != "tool"
    ]


def replace_turn(
    core: Core,
    change: api.SessionChange,
    turn_id: object,
    content: object,
    metadata: object,
    wait: bool,
) -> Turn:
    new_metadata = core.cleaner.metadata(arguments.json_object(metadata, "metadata"))
    with core.database.writing() as db:
        key = change.apply(db, create=False)
        old = _named(db, key, turn_id, "turn_id")[-1]
        extras = turn_extras.of(db, key, old.position)
        new = _replacement(core, old, extras.message, content)
        new = replace(new, metadata=extras.metadata if metadata is None else new_metadata)
        replace_message(db, key, old, new)
        (replaced,) = lookup.turns_between(db, key, old.position, old.position)
    api.finish(core, key, wait)
    return replaced


def remove_turns(core: Core, change: api.SessionChange, turn_ids: object) -> Forgotten:
    if not isinstance(turn_ids, Iterable) or isinstance(turn_ids, str | bytes | Mapping):
        raise arguments.wrong("turn_ids", "a list of ids or of turns", turn_ids)
    names = list(turn_ids)
    with core.database.writing() as db:
        key = change.apply(db, create=False)
        going = {turn.position for name in names for turn in _named(db, key, name, "each turn_id")}
        if not going:
            return Forgotten(0, 0, 0, erased=not scrubbing.is_due(db))
        spans = episodes.overlapping(db, key, min(going), max(going))
        erasing.forget_turns(db, key, going, refresh_description)
        return Forgotten(
            sessions=int(sessions.row(db, key).id is None),
            episodes=sum(not episodes.place_of(db, span.key) for span in spans),
            turns=len(going),
            erased=False,
        )


def update_episode(
    core: Core, user_id: str, episode_id: object, metadata: object, remove: object
) -> Episode:
    name = arguments.identifier(episode_id, "episode_id")
    given = core.cleaner.metadata(arguments.json_object(metadata, "metadata"))
    if not isinstance(remove, Iterable) or isinstance(remove, str | bytes):
        raise arguments.wrong("remove", "a list of keys", remove)
    unwanted = {arguments.text(each, "each key in remove") for each in remove}
    if both := unwanted & given.keys():
        raise InvalidInputError(f"{min(both)!r} is both in metadata and in remove")
    with core.database.writing() as db:
        key = lookup.episode_key(db, users.key_of(db, user_id), name)
        held, _ = descriptions.given(db, key)
        set_metadata(db, key, {k: v for k, v in (held | given).items() if k not in unwanted})
        return lookup.episode(db, key)


def _kept_whole(core: Core, message: dict[str, Any], at_ms: int) -> Message:
    """Secrets go first, while the keys that give them away still stand beside them."""
    turn = whole_messages.to_turn(core.cleaner.original(message), from_ms(at_ms))
    return replace(core.cleaner.message(replace(turn, original=None)), original=turn.original)


def _with_free_ids(db: apsw.Connection, session_key: int, messages: list[Message]) -> list[Message]:
    """Some frameworks give every message the same id. Only its first turn goes by it."""
    seen: set[str | None] = set()
    free = []
    for message in messages:
        is_taken = message.id in seen or turns.with_message_id(db, session_key, message.id or "")
        free.append(replace(message, id=None) if is_taken else message)
        seen.add(message.id)
    return free


def _can_open(turn: Turn) -> bool:
    return turn.role != "tool" and not whole_messages.answers_a_call(turn.message or {})


def _named(db: apsw.Connection, session_key: int, name: object, where: str) -> list[StoredTurn]:
    """The turn, or every version of the message with that id, the oldest first."""
    if isinstance(name, Turn):
        found = turns.between(db, session_key, name.position, name.position)
        found = [
            t for t in found if (t.message_id, t.created_at) == (name.id, to_ms(name.timestamp))
        ]
        name = name.id or name.position
    else:
        name = arguments.identifier(str(name) if type(name) is int else name, where)
        found = turns.with_message_id(db, session_key, name)
    if not found:
        raise NotFoundError(f"this session has no turn {name!r}")
    return found


def _replacement(
    core: Core, old: StoredTurn, original: dict[str, Any] | None, content: object
) -> Message:
    if not isinstance(content, str | list | tuple):
        return _kept_whole(core, whole_messages.plain(content, "content"), old.created_at)
    if original is None:
        given = {"role": old.role, "name": old.name, "content": content}
        if not (messages := api.checked_messages(core, [given])):
            raise InvalidInputError("content has no text: use remove_turns to take a turn out")
        return messages[0]
    if isinstance(content, str):
        original = whole_messages.with_text(original, arguments.encodable(content))
    else:
        original = whole_messages.plain(original | {"content": content}, "content")
    return _kept_whole(core, original, old.created_at)
