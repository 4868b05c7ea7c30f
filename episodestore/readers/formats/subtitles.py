"""Captions, as Teams, Zoom, Whisper and video sites write them."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from episodestore.readers import speakers
from episodestore.readers.building import TERMINAL_CODE
from episodestore.readers.headers import Header
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.source import Source
from episodestore.readers.speech.cues import Cue, is_track, track_of
from episodestore.readers.speech.utterances import Utterance, joined, recording

FORMAT = "subtitles"
KIND = "meeting"

_VOICE = re.compile(r"<v(?:\.[^\s<>]*+)?[ \t]++([^<>]++)>")
_TAG = re.compile(r"</?(?:[a-zA-Z][^<>]{0,200}|[\d:.]+)>|\{\\an?\d\}")
_PREFIX = re.compile(rf"(?P<dash>- |>> )?{speakers.LABEL}(?::(?: |$)|：)(?P<text>.*)")
_BRACKETED = re.compile(r"\(.*\)")
_NUMBERED = re.compile(rf"[\[(](?P<name>(?i:{speakers.NUMBERED.pattern}))[\])]:? ?(?P<text>.*)")


@dataclass
class _Line:
    offset: timedelta
    speaker: str | None
    text: str
    opens_cue: bool


def recognises(source: Source) -> bool:
    return is_track(TERMINAL_CODE.sub("", source.head))


def read(source: Source) -> Iterator[Finding]:
    text = TERMINAL_CODE.sub("", source.text())
    track = track_of(text)
    # Automatic captions scroll, and so show each line twice.
    scrolls = "</c>" in text and bool(re.search(r"<\d\d:\d\d", text))
    lines = list(_lines(track.cues, scrolls=scrolls))
    if not any(line.speaker for line in lines):
        yield from _name_speakers(lines)
    if track.strays:
        yield Notice("note", f"lines left out because they are in no cue: {track.strays}")
    first_line = text.lstrip()[:200].partition("\n")[0]
    title = first_line.removeprefix("WEBVTT").strip(" \t-") if "WEBVTT" in first_line else ""
    utterances = joined(Utterance(line.speaker, line.offset, [line.text]) for line in lines)
    yield from recording(source, FORMAT, utterances, Header(title or None, title, ""))


def _lines(cues: list[Cue], *, scrolls: bool) -> Iterator[_Line]:
    _take_bracketed_names(cues)
    have_name_lines = _have_name_lines(cues)
    shown = ""
    for cue in cues:
        speaker = cue.lines.pop(0) if have_name_lines and len(cue.lines) > 1 else cue.speaker
        opens_cue = True
        for line in cue.lines:
            pieces = _VOICE.split(line)
            for voice, piece in zip([None, *pieces[1::2]], pieces[::2], strict=True):
                speaker = " ".join(html.unescape(voice).split()) if voice else speaker
                words = " ".join(html.unescape(_TAG.sub("", piece)).split())
                if words and not (scrolls and words == shown):
                    yield _Line(cue.offset, speaker, words, opens_cue)
                    shown, opens_cue = words, False


def _take_bracketed_names(cues: list[Cue]) -> None:
    """The captions in Meet's recordings open with one. Elsewhere a few cues have a sound there."""
    named = [cue for cue in cues if len(cue.lines) > 1 and _BRACKETED.fullmatch(cue.lines[0])]
    if len(named) > max(1, 0.8 * len(cues)):
        for cue in named:
            cue.speaker = cue.lines.pop(0)[1:-1].strip() or None


def _have_name_lines(cues: list[Cue]) -> bool:
    firsts = [cue.lines[0] for cue in cues if cue.may_begin_with_name and len(cue.lines) > 1]
    names = [line for line in firsts if speakers.could_be_name(line)]
    return 2 * len(names) >= len(firsts) > 0 or 2 * len(set(firsts)) <= len(firsts) > 0


def _name_speakers(lines: list[_Line]) -> Iterator[Notice]:
    """Zoom and WhisperX write a name before the words, where Teams has a tag."""
    prefixes = [_NUMBERED.match(line.text) or _PREFIX.match(line.text) for line in lines]
    labels = [
        prefix["name"]
        for line, prefix in zip(lines, prefixes, strict=True)
        if prefix and (line.opens_cue or _is_set_off(prefix))
    ]
    cues = sum(line.opens_cue for line in lines)
    names = speakers.speakers_among(labels, cues, by_program=True)
    named = {n: prefix for n, prefix in enumerate(prefixes) if prefix and prefix["name"] in names}
    spoken = iter(
        speakers.with_whole_names([(x["name"].strip(), x["text"]) for x in named.values()])
    )
    speaker, unnamed = None, 0
    for number, line in enumerate(lines):
        if number in named:
            speaker, line.text = next(spoken)
        elif speaker and line.opens_cue:
            unnamed += 1
        line.speaker = speaker
    # Where most cues have no name, that is how the file says that the speaker goes on.
    if 0 < unnamed < cues / 2:
        yield Notice("note", f"cues with no name, given to the speaker before them: {unnamed}")


def _is_set_off(prefix: re.Match[str]) -> bool:
    """Further into a cue, words before a colon are speech, unless they are set off as a name is."""
    stands_out = prefix["name"].isupper() or prefix.groupdict().get("dash")
    return bool(stands_out) and not speakers.is_field(prefix["name"])
