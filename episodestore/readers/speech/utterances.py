"""From what each speaker said in a recording to a conversation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import speakers
from episodestore.readers.building import said
from episodestore.readers.dates import DATE_IN_TEXT, guess_start, in_zone
from episodestore.readers.headers import Header
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source

# With no speakers to cut at, a passage ends at the first sentence's end past this length.
_PASSAGE_LENGTH = 400
# Zoom gives every meeting's files these names, and puts the date in their folder's.
_ZOOM_FILE = re.compile(r"meeting_saved_\w+|chat|closed_caption")
_NO_HEADER = Header(None, "", "")


@dataclass
class Utterance:
    name: str | None
    offset: timedelta
    lines: list[str] = field(default_factory=list)
    # The offset counts from midnight, and not from the start of the recording.
    is_time_of_day: bool = False
    # With no zone. Few layouts give it.
    day: datetime | None = None


@dataclass
class Transcript:
    # The lines before the first speaker.
    opening: list[str]
    utterances: list[Utterance]
    # The opening names the program, so it may be of any length.
    is_signed: bool = False


def joined(pieces: Iterable[Utterance]) -> list[Utterance]:
    """Captions of a few words each, joined for as long as one person speaks."""
    runs: list[Utterance] = []
    length = 0
    for piece in pieces:
        if not (words := " ".join(" ".join(piece.lines).split())):
            continue
        at_pause = bool(runs) and runs[-1].lines[-1].endswith((".", "?", "!", "。"))
        is_long = piece.name is None and length > _PASSAGE_LENGTH * (1 if at_pause else 2)
        if not runs or piece.name != runs[-1].name or is_long:
            runs.append(replace(piece, lines=[]))
            length = 0
        runs[-1].lines.append(words)
        length += len(words)
    return [replace(run, lines=[" ".join(run.lines)]) for run in runs]


def recording(
    source: Source, format: str, utterances: list[Utterance], header: Header = _NO_HEADER
) -> Iterator[Finding]:
    if not utterances:
        return
    if not any(each.name for each in utterances):
        yield speakers.NONE_FOUND
    zone = source.options.zone
    own_times = [each.day and in_zone(each.day + each.offset, zone) for each in utterances]
    if start := own_times[0] if all(own_times) else None:
        times = own_times
    else:
        start, notes = guess_start(_dated_by_folder(source), header.dated)
        yield from notes
        midnight = start.astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
        times = [(midnight if each.is_time_of_day else start) + each.offset for each in utterances]
    if messages := said("user", header.rest) + messages_of(utterances, times):
        yield Conversation(
            format,
            messages,
            has_relative_times=not all(own_times),
            title=header.title,
            fallback_title=source.path.stem.removesuffix(".transcript"),
            started_at=start,
        )


def messages_of(utterances: list[Utterance], times: Iterable[datetime | None]) -> list[Message]:
    cast = speakers.cast_of(each.name for each in utterances if each.name)
    messages = []
    for utterance, time in zip(utterances, times, strict=False):
        role, name = cast[utterance.name] if utterance.name else speakers.role_and_name(None)
        messages += said(role, "\n".join(utterance.lines), name=name, timestamp=time)
    return messages


def _dated_by_folder(source: Source) -> Source:
    if _ZOOM_FILE.fullmatch(source.path.stem) and DATE_IN_TEXT.match(source.path.parent.name):
        return replace(source, path=source.path.parent)
    return source
