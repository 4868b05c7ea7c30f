"""Is a message a known turn in another state: grown, cut short, or redacted by other rules?"""

from episodestore.basics.conversations import Message
from episodestore.storage.digests import digest
from episodestore.storage.known_turns import KnownTurn, opening_of
from episodestore.text.redaction import could_hide


def is_start_of(known: KnownTurn, message: Message) -> bool:
    """Whether the message is this turn, or what this turn has grown into."""
    if digest(message.role, message.name, message.content[: known.length]) == known.digest:
        return True
    return _has_speaker_of(known, message) and could_hide(message.content, known.content or "")


def starts_with(known: KnownTurn, message: Message) -> bool:
    """Whether the message is this turn, or an earlier state of it."""
    if known.content is None:
        return len(message.content) < known.length and opening_of(message) == known.opening
    return _has_speaker_of(known, message) and (
        known.content.startswith(message.content) or could_hide(known.content, message.content)
    )


def is_but_for_secrets(known: KnownTurn, message: Message) -> bool:
    """Rules for secrets change, and the same message then comes with other markers."""
    pair = (message.content, known.content or "")
    return _has_speaker_of(known, message) and (could_hide(*pair) or could_hide(*pair[::-1]))


def _has_speaker_of(known: KnownTurn, message: Message) -> bool:
    return digest(message.role, message.name, known.content) == known.digest
