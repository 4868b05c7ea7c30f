"""Meetings with a time by each speaker, as Teams, Google Meet, Zoom and Otter save them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import speakers
from episodestore.readers.building import said
from episodestore.readers.dates import DATE_IN_TEXT, guess_start, offset_of
from episodestore.readers.headers import header_of
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source

FORMAT = "meeting"

_TIME = r"(?P<time>\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d{1,3})?)(?: ?(?P<half>[AaPp][Mm]))?"
_NAME = r"\**(?P<name>[^\s:*\[\]][^:*\[\]\t]{0,49}?)\**"
_TEXT = r":\**(?:\s+(?P<text>.*))?"
_OFFSET_LABELS = [
    re.compile(rf"\**[\[(]?{_TIME}[\])]?\**\s+(?:[-–] )?{_NAME}{_TEXT}"),  # [00:01:02] Ann: text
    re.compile(rf"{_NAME} ?[\[(]{_TIME}[\])]\**(?:{_TEXT})?"),  # Ann (01:02): text
    re.compile(rf"{_NAME}(?: {{2,}}|\s*\t\s*){_TIME}"),  # Ann  0:03
]
# Zoom's saved captions give the time of day.
_ZOOM_LABEL = re.compile(rf"\[{_NAME}\] {_TIME}")
# With one space, "Until 10:30" fits as well, so these names have to recur.
_WEAK_LABEL = re.compile(rf"{_NAME} {_TIME}")
# Google Meet gives the time on a line of its own, every few minutes.
_TIME_ALONE = re.compile(r"[#* ]*[\[(]?(\d\d?:[0-5]\d:[0-5]\d)[\])]?\**")
_UNTIMED_LABEL = re.compile(rf"{_NAME}{_TEXT}")
_MEET_SIGN = re.compile(r"(?m)^This editable transcript was computer generated|[-–] Transcript *$")
_FURNITURE = re.compile(
    r"(?:.{1,60} )?(?:started|stopped) transcription"
    r"|(?:Meeting|Transcription) ended after [\d:]+.{0,5}"
    r"|This editable transcript was computer generated.*|Transcribed by https://otter\.ai"
)


@dataclass
class _Speech:
    name: str
    offset: timedelta
    is_time_of_day: bool = False
    lines: list[str] = field(default_factory=list)


def recognises(source: Source) -> bool:
    return is_meeting(source.head)


def is_meeting(text: str) -> bool:
    opening, speeches = _parse(text)
    if not speeches or len([line for line in opening if line]) > 30:
        return False
    # A chat with an assistant may quote a meeting.
    if any(re.match(r"(?i)[#* ]*(user|human|you said|assistant)\b\W*(:|$)", x) for x in opening):
        return False
    return len(speeches) > 1 or len([line for line in opening if line]) < 4


def read(source: Source) -> Iterator[Finding]:
    opening, speeches = _parse(source.text())
    header = header_of(opening)
    start, notes = guess_start(source, header.dated)
    yield from notes
    midnight = start.astimezone(source.options.zone).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    # Google Meet lists the attendees above the transcript.
    rest = re.sub(r"(?m)^Attendees\n+.*", "", header.rest)
    messages = said("user", rest) + _messages(speeches, start, midnight)
    title = header.title and re.sub(r" [-–] Transcript$", "", header.title)
    if messages:
        yield Conversation(FORMAT, messages, has_relative_times=True, title=title, started_at=start)


def messages_in(text: str) -> list[Message]:
    """The turns with no times, as text that came from no file has no date to count from."""
    opening, speeches = _parse(text)
    return said("user", "\n".join(opening)) + _messages(speeches, None, None)


def _messages(
    speeches: list[_Speech], start: datetime | None, midnight: datetime | None
) -> list[Message]:
    cast = speakers.cast_of(speech.name for speech in speeches)
    messages = []
    for speech in speeches:
        role, name = cast[speech.name]
        origin = midnight if speech.is_time_of_day else start
        time = origin and origin + speech.offset
        messages += said(role, "\n".join(speech.lines), name=name, timestamp=time)
    return messages


def _parse(text: str) -> tuple[list[str], list[_Speech]]:
    """The lines before the first speaker, and what each speaker then said."""
    lines = [line.replace("\u00a0", " ").strip() for line in text.split("\n")]
    lines = [line for line in lines if not _FURNITURE.fullmatch(line)]
    labels = _timed_labels(lines)
    if not labels and (_MEET_SIGN.search(text) or any(map(_TIME_ALONE.fullmatch, lines))):
        labels = _untimed_labels(lines)
    opening: list[str] = []
    speeches: list[_Speech] = []
    offset = timedelta()
    for number, line in enumerate(lines):
        if label := labels.get(number):
            speeches.append(_speech(label, offset))
        elif time := _TIME_ALONE.fullmatch(line):
            offset = offset_of(time[1])
        else:
            (speeches[-1].lines if speeches else opening).append(line)
    return opening, speeches


def _timed_labels(lines: list[str]) -> dict[int, re.Match[str]]:
    strong, weak = {}, {}
    for number, line in enumerate(lines):
        if ":" not in line:
            continue
        found = (pattern.fullmatch(line) for pattern in (*_OFFSET_LABELS, _ZOOM_LABEL))
        if (label := next(filter(None, found), None)) and _is_name(label["name"]):
            strong[number] = label
        elif (label := _WEAK_LABEL.fullmatch(line)) and speakers.could_be_name(label["name"]):
            weak[number] = label
    if strong:
        return strong
    names = [label["name"] for label in weak.values()]
    return weak if len(set(names)) < len(names) else {}


def _is_name(label: str) -> bool:
    """Beside a time, little else can be meant: a header's date, or the start of a sentence."""
    return (
        len(label.split()) <= 6 and not DATE_IN_TEXT.search(label) and label.lower() != "duration"
    )


def _untimed_labels(lines: list[str]) -> dict[int, re.Match[str]]:
    found = {n: label for n, line in enumerate(lines) if (label := _UNTIMED_LABEL.fullmatch(line))}
    return {n: label for n, label in found.items() if speakers.could_be_name(label["name"])}


def _speech(label: re.Match[str], last_offset: timedelta) -> _Speech:
    parts = label.groupdict()
    offset = offset_of(parts["time"]) if "time" in parts else last_offset
    if half := parts.get("half"):
        clock = offset_of(f"{parts['time']}:00") if parts["time"].count(":") == 1 else offset
        offset = clock % timedelta(hours=12) + timedelta(hours=12 * (half.lower() == "pm"))
    is_time_of_day = bool(half) or label.re is _ZOOM_LABEL
    return _Speech(parts["name"].strip(), offset, is_time_of_day, [parts.get("text") or ""])
