"""Is a message a known turn, perhaps grown, cut short, or redacted by other rules?

Speakers' names play no part, except where they are all that is known of a forgotten turn.
"""

from dataclasses import replace

from episodestore.basics.conversations import Message
from episodestore.ingest.identity.rereading import is_fuller_call
from episodestore.storage.clues import MINUTE_MS
from episodestore.storage.digests import digest
from episodestore.storage.known_turns import (
    OPENING_CHARACTERS,
    SECRET_MARK,
    KnownTurn,
    clock_of,
    opening_of,
    secret_at,
    stamp_of,
    time_of,
)
from episodestore.text.redaction import could_hide


def is_start_of(known: KnownTurn, message: Message) -> bool:
    """Whether the message is this turn, or what this turn has grown into."""
    if is_fuller_call(known, message):
        return True
    if known.content is None:
        start = message.content[: known.length]
        named = digest(message.role, message.name, start)
        return digest(start) == known.words or named == known.digest
    return _extends(message.content, known.content, known.role, message.role)


def starts_with(known: KnownTurn, message: Message) -> bool:
    """Whether the message is this stored turn, or an earlier state of it."""
    return bool(known.content is not None) and _extends(
        known.content or "", message.content, known.role, message.role
    )


def _extends(longer: str, shorter: str, role: str | None, other_role: str) -> bool:
    if longer == shorter or role != other_role:
        return longer == shorter
    return longer.startswith(shorter) or could_hide(longer, shorter)


def is_reread(known: KnownTurn, message: Message) -> bool:
    """Whether the two may differ by how they were read, and not by what their source said."""
    has_secret = SECRET_MARK in message.content or SECRET_MARK in (known.content or "")
    return has_secret or message.role == "tool" or len(message.content) == known.length


def is_shortened(known: KnownTurn, message: Message) -> bool:
    text = known.content or ""
    return text != message.content and text.startswith(message.content)


def opens_alike(forgotten: KnownTurn, message: Message) -> bool:
    """Also where the turn was read with no speakers, and so began with this one's label."""
    label = message.name or message.role.capitalize()
    unread = replace(message, role="user", name=None, content=f"{label}: {message.content}")
    return forgotten.opening in (opening_of(message), opening_of(unread))


def first_secret(forgotten: KnownTurn, message: Message) -> int | None:
    """From where the two might differ merely by their rules for secrets."""
    places = (forgotten.secret_at, secret_at(message.content))
    return min((place for place in places if place is not None), default=None)


def may_differ_by_secrets(forgotten: KnownTurn, message: Message) -> bool:
    place = first_secret(forgotten, message)
    return place is not None and (place < OPENING_CHARACTERS or opens_alike(forgotten, message))


def has_time_of(known: KnownTurn, message: Message) -> bool:
    """The same second, or the same time as written, which may leave its seconds out."""
    if known.said_at is None:
        return known.stamp == stamp_of(known.digest, time_of(message))
    if known.said_at // 1000 == time_of(message) // 1000:
        return True
    if (clock := clock_of(message)) is None or (known.clock is None and known.is_dated):
        return False
    pair = (known.said_at, time_of(message))
    first, second = pair if known.clock is None else (known.clock, clock)
    unit = 1000 if first % MINUTE_MS and second % MINUTE_MS else MINUTE_MS
    return first // unit == second // unit
