"""Captions' timed blocks of text: WebVTT, SRT, SBV, and the lines that Whisper prints."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby

from episodestore.readers.dates import offset_of

_CLOCK = r"(?:\d{1,4}:)?\d\d?:\d\d?[.,]\d{1,3}"
# As WebVTT parses it: any white space or none around the arrow, and anything for settings.
_ARROW = re.compile(rf"\s*+({_CLOCK})\s*+-->\s*+{_CLOCK}(?!\d).*")
_SBV = re.compile(r"\s*+(\d{1,3}:\d\d:\d\d\.\d{3}),\d{1,3}:\d\d:\d\d\.\d{3}\s*")
_MOMENT = rf"(?:{_CLOCK}|\d{{1,6}}\.\d{{1,3}})"
_PRINTED = re.compile(rf"(?:Transcript: )?\[({_MOMENT})s?\s--?>\s{_MOMENT}s?\](.*)")
_LOGGED = re.compile(r"Detect(ing|ed) language|([a-z]++_\w++|main):|.*Warning: |\s+warn")
_WEBEX_ID = re.compile(r'\d+ "(.+)" \(\d+\)\s*')
_NOT_A_CUE = re.compile(r"\s*(WEBVTT|NOTE|STYLE|REGION)(\s|$)")


@dataclass
class Cue:
    offset: timedelta
    lines: list[str] = field(default_factory=list)
    # Old Teams documents have no header or counters, and give the name a line of its own.
    may_begin_with_name: bool = False
    speaker: str | None = None


@dataclass
class Track:
    cues: list[Cue] = field(default_factory=list)
    # Lines of text that belong to no cue.
    strays: int = 0


def is_track(head: str) -> bool:
    lines = [line for line in head.split("\n", 400)[:400] if line.strip()]
    if lines and lines[0].lstrip().startswith("WEBVTT"):
        return True
    spoken = [line for line in lines if not _LOGGED.match(line)]
    if any(re.match(r"(?i)\W{0,9}(user|human|you)\W{0,3}:", line) for line in spoken[:1]):
        return False
    return any(_timing(line) or _PRINTED.match(line) for line in spoken[:4])


def track_of(text: str) -> Track:
    lines = text.split("\n")
    timings = [number for number, line in enumerate(lines) if _timing(line)]
    if not timings and any(map(_PRINTED.match, lines)):
        return _printed(lines)
    is_vtt = text.lstrip().startswith("WEBVTT")
    # In WebVTT an empty line ends a cue, unless the file was saved with one after every line.
    is_spaced = all(lines[number + 1 : number + 2] in ([""], []) for number in timings)
    track = Track()
    for start, end in zip(timings, [*timings[1:], len(lines)], strict=False):
        timing, body = _timing(lines[start]), lines[start + 1 : end]
        assert timing
        if end < len(lines):
            _drop_next_id(body, is_vtt=is_vtt)
        blocks = [list(block) for is_text, block in groupby(body, bool) if is_text]
        if is_vtt:
            own = blocks[:1] if body[:1] != [""] else []
            rest = [block for block in blocks[len(own) :] if not _NOT_A_CUE.match(block[0])]
            blocks = own + rest if is_spaced else own
            track.strays += 0 if is_spaced else sum(bool(x.strip()) for b in rest for x in b)
        words = [line.strip() for block in blocks for line in block if line.strip()]
        is_old_teams = not is_vtt and timing.re is _ARROW and "." in timing[1]
        named = _WEBEX_ID.fullmatch(lines[start - 1])
        track.cues.append(Cue(offset_of(timing[1]), words, is_old_teams, named and named[1]))
    return track


def _timing(line: str) -> re.Match[str] | None:
    return _ARROW.fullmatch(line) or _SBV.fullmatch(line)


def _drop_next_id(body: list[str], *, is_vtt: bool) -> None:
    """SRT counts its cues. In WebVTT, any line between a gap and the times names the cue."""
    last = next((n for n in reversed(range(len(body))) if body[n].strip()), None)
    if last is None:
        return
    follows_gap = last > 0 and not body[last - 1].strip()
    touches_times = last == len(body) - 1
    is_counter = body[last].strip().isdigit() and (touches_times or (follows_gap and last > 1))
    if is_counter or (is_vtt and follows_gap and touches_times):
        del body[last:]


def _printed(lines: list[str]) -> Track:
    track = Track()
    for line in lines:
        if printed := _PRINTED.match(line):
            track.cues.append(Cue(offset_of(printed[1]), [printed[2].strip()]))
        elif line.strip() and not _LOGGED.match(line):
            if track.cues:
                track.cues[-1].lines.append(line.strip())
            else:
                track.strays += 1
    return track
