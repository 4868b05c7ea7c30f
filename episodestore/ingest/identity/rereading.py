"""Is a message a turn that an earlier reader made less well? Reading again must double nothing."""

from dataclasses import replace

from episodestore.basics.conversations import Message
from episodestore.readers.building import shortened
from episodestore.readers.work.calls import LONGEST_BRIEF
from episodestore.storage.digests import digest
from episodestore.storage.known_turns import KnownTurn

_MARKS_OF_WRAPPING = ("</", "&lt;/", "## My request", "the user's editor context")


def forms_of(message: Message) -> list[Message]:
    """The message, and what format 1 made of it.

    That kept one line of a tool's call, and ended a speaker's name at its first colon.
    """
    label, colon, rest = (message.name or "").partition(": ")
    if colon:
        return [message, replace(message, name=label, content=f"{rest}: {message.content}")]
    if message.role != "tool":
        return [message]
    brief = shortened(message.content.partition("\n")[0], LONGEST_BRIEF)
    return [message] if brief == message.content else [message, replace(message, content=brief)]


def has_other_name_end(known: KnownTurn, message: Message) -> bool:
    """Whether the two are one line, such as "Work: Anna: Hi", parted at different colons."""
    parts = f"{message.name}: {message.content}".split(": ", 2) if message.name else []
    cuts = ((": ".join(parts[:n]), ": ".join(parts[n:])) for n in range(1, len(parts)))
    return any(
        name != message.name and digest(message.role, name, words) == known.digest
        for name, words in cuts
    )


def is_fuller_call(known: KnownTurn, message: Message) -> bool:
    """Whether the message is this tool turn, with more of its command or with its failure."""
    text, length = message.content, known.length
    if message.role != "tool" or len(text) <= length:
        return False
    was_cut = [text[: length - 1] + "…"]
    ends_well = text[length] == "\n" or text.find(" ") == length  # a line, or the tool's name
    starts = [*was_cut, text[:length]] if ends_well else was_cut
    return any(digest("tool", message.name, start) == known.digest for start in starts)


def was_read_with_wrapping(known: KnownTurn, message: Message) -> bool:
    """Whether the turn with this message's id holds it, amid text that an agent put around it."""
    stored = known.content or ""
    if digest("user", message.name, stored) != known.digest:
        return False
    if message.role == "tool":  # a command that the user ran, which was taken for a prompt
        command = message.content.partition("\n")[0].partition(" ")[2]
        return "```" in stored and command[:40] in " ".join(stored.split())
    is_wrapped = any(mark in stored and mark not in message.content for mark in _MARKS_OF_WRAPPING)
    return is_wrapped and all(line in stored for line in message.content.split("\n"))
