"""Meetings as Teams, Google Meet, Zoom and Otter save them. One layout holds for a whole file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

from episodestore.basics.conversations import Message
from episodestore.readers.building import TERMINAL_CODE, said
from episodestore.readers.headers import header_of
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source
from episodestore.readers.speech import google_meet, teams_panel, timed_labels, zoom_chat
from episodestore.readers.speech.utterances import Transcript, messages_of, recording

FORMAT = "meeting"
KIND = "meeting"

_MEET_SIGN = re.compile(r"(?m)^\W{0,3}This editable transcript was|[-–] Transcript\b\W{0,9}$")
_OTTER_SIGN = re.compile(r"(?m)^(Transcribed by https://otter\.ai|SUMMARY KEYWORDS)")
_FURNITURE = re.compile(
    r"[#*_ ]*+(?:.{1,120} (?:started|stopped) transcription"
    r"|(?:Meeting|Transcription) ended after [\d:]{1,9}.{0,40}"
    r"|This editable transcript was computer generated.*|Transcribed by https://otter\.ai"
    r"|[\w .]{0,30}People can also change the text after it was created\.\W*"
    r"|AI-generated content may be incorrect\.?)"
)
# Meet and Otter list who was there, under a heading.
_LISTS = re.compile(r"(?m)^[#* ]*+(Attendees|SPEAKERS|SUMMARY KEYWORDS)\**\n+.*")
_PROMPT = re.compile(r"(?i)[#*_ ]*+(user|human|you said|assistant)\b[^\w:]*+(:|$)")
_FENCED = re.compile(r"(?s)```\w*\n(.*)\n```")
_LONGEST_OPENING = 30


def recognises(source: Source) -> bool:
    return is_meeting(source.head)


def is_meeting(text: str) -> bool:
    transcript = _parse(text)
    opening = [line for line in transcript.opening if line]
    # A chat with an assistant may quote a meeting.
    if not transcript.utterances or any(map(_PROMPT.match, opening)):
        return False
    if len(transcript.utterances) == 1:
        return len(opening) < 4
    is_signed = transcript.is_signed or any(map(_MEET_SIGN.search, opening))
    return len(opening) <= _LONGEST_OPENING or is_signed


def read(source: Source) -> Iterator[Finding]:
    transcript = _parse(source.text())
    opening = _LISTS.sub("", "\n".join(google_meet.tidied(transcript.opening)))
    header = header_of(opening.split("\n"))
    title = header.title and google_meet.TITLE_END.sub("", header.title)
    yield from recording(source, FORMAT, transcript.utterances, replace(header, title=title))


def messages_in(text: str) -> list[Message]:
    """The turns with no times, as text that came from no file has no date to count from."""
    transcript = _parse(text)
    opening = said("user", "\n".join(transcript.opening))
    return opening + messages_of(transcript.utterances, repeat(None))


def _parse(text: str) -> Transcript:
    text = TERMINAL_CODE.sub("", text).replace("\u00a0", " ").strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    lines = [line.strip() for line in text.split("\n")]
    lines = [line for line in lines if not _FURNITURE.fullmatch(line)]
    is_meet = bool(_MEET_SIGN.search(text))
    readings = [
        zoom_chat.parse(lines),
        teams_panel.parse(lines),
        timed_labels.parse(lines, is_otter=bool(_OTTER_SIGN.search(text))),
        google_meet.parse(lines, is_signed=is_meet),
    ]
    return max(filter(None, readings), key=_fit, default=Transcript(lines, []))


def _fit(transcript: Transcript) -> tuple[bool, int]:
    """A quotation comes after its speaker's label, so the first label sets the layout."""
    named = sum(bool(each.name) for each in transcript.utterances)
    return named > 1, -sum(map(bool, transcript.opening))
