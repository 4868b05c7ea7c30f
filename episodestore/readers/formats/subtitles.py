"""WebVTT and SRT, as Teams, Zoom and video sites write them."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from episodestore.basics.conversations import Conversation
from episodestore.readers import speakers
from episodestore.readers.building import said
from episodestore.readers.dates import guess_start, offset_of
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source

FORMAT = "subtitles"

_CLOCK = r"(?:\d{1,3}:)?\d\d?:\d\d?[.,]\d{1,3}"
_TIMING = re.compile(rf" *({_CLOCK})[ \t]+-->[ \t]+{_CLOCK}(?:[ \t]+\w+:\S+)*[ \t]*")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?[ \t]+([^<>]+)>")
_TAG = re.compile(r"</?(?:[a-zA-Z][^<>]{0,200}|[\d:.]+)>|\{\\an?\d\}")
_PREFIX = re.compile(r"(?:- |>> )?([^:]{1,50}): (.*)")
# With no speakers to cut at, a passage ends at the first sentence's end past this length.
_PASSAGE_LENGTH = 400


@dataclass
class _Cue:
    offset: timedelta
    speaker: str | None
    text: str


def recognises(source: Source) -> bool:
    lines = [line for line in source.head.split("\n", 60)[:60] if line.strip()]
    if lines and lines[0].lstrip().startswith("WEBVTT"):
        return True
    return any(_TIMING.fullmatch(line) for line in lines[:4])


def read(source: Source) -> Iterator[Finding]:
    text = source.text()
    cues = _name_speakers(list(_cues(text)))
    if not cues:
        return
    if not any(cue.speaker for cue in cues):
        yield speakers.NONE_FOUND
    first_line = text.lstrip()[:200].partition("\n")[0]
    title = first_line.removeprefix("WEBVTT").strip(" \t-") if "WEBVTT" in first_line else ""
    start, notes = guess_start(source, title)
    yield from notes
    messages = [
        message
        for run in _runs(cues)
        for message in said(
            "user",
            " ".join(cue.text for cue in run),
            name=run[0].speaker,
            timestamp=start + run[0].offset,
        )
    ]
    yield Conversation(
        FORMAT, messages, has_relative_times=True, title=title or None, started_at=start
    )


def _cues(text: str) -> Iterator[_Cue]:
    # Automatic captions scroll, and so show each line twice.
    scrolls = "</c>" in text and re.search(r"<\d\d:\d\d", text)
    is_vtt = text.lstrip().startswith("WEBVTT")
    shown = ""
    for clock, lines in _payloads(text):
        # Old Teams documents have no header or counters, and give the name a line of its own.
        has_name_line = not is_vtt and "." in clock and len(lines) > 1
        speaker = lines.pop(0) if has_name_line and speakers.could_be_name(lines[0]) else None
        for line in lines:
            pieces = _VOICE.split(line)
            for voice, piece in zip([None, *pieces[1::2]], pieces[::2], strict=True):
                speaker = html.unescape(voice).strip() if voice else speaker
                words = " ".join(html.unescape(_TAG.sub("", piece)).split())
                if words and not (scrolls and words == shown):
                    shown = words
                    yield _Cue(offset_of(clock), speaker, words)


def _payloads(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each cue's start and lines. Ids and NOTE, STYLE and REGION blocks lie outside them."""
    clock, lines, is_open = None, list[str](), False
    for line in text.split("\n"):
        if timing := _TIMING.fullmatch(line):
            if is_open and lines and lines[-1].isdigit():
                lines.pop()  # the next cue's counter, with no blank line before it
            if clock:
                yield clock, lines
            clock, lines, is_open = timing[1], [], True
        elif is_open and line.strip():
            lines.append(line.strip())
        elif lines:
            is_open = False
    if clock:
        yield clock, lines


def _name_speakers(cues: list[_Cue]) -> list[_Cue]:
    """Zoom writes `Name: ` before the words, where Teams has a tag."""
    if any(cue.speaker for cue in cues):
        return cues
    prefixes = [_PREFIX.match(cue.text) for cue in cues]
    labels = [prefix[1] for prefix in prefixes if prefix]
    starts = len({cue.offset for cue in cues})
    names = speakers.speakers_among(labels, starts)
    if len(labels) >= 0.8 * starts:
        names |= set(filter(speakers.could_be_name, labels))
        names |= {label for label, count in Counter(labels).items() if count > 2}
    speaker = None
    for cue, prefix in zip(cues, prefixes, strict=True):
        if prefix and prefix[1] in names:
            speaker, cue.text = prefix[1], prefix[2]
        cue.speaker = speaker
    return cues


def _runs(cues: list[_Cue]) -> Iterator[list[_Cue]]:
    """Consecutive cues by one speaker."""
    run: list[_Cue] = []
    length = 0
    for cue in cues:
        at_pause = bool(run) and run[-1].text.endswith((".", "?", "!", "。"))
        is_long = cue.speaker is None and length > _PASSAGE_LENGTH * (1 if at_pause else 2)
        if run and (cue.speaker != run[0].speaker or is_long):
            yield run
            run, length = [], 0
        run.append(cue)
        length += len(cue.text)
    if run:
        yield run
