"""Google Meet, as text or Markdown: a name on each line, and the time every few minutes."""

import re
from datetime import timedelta

from episodestore.readers import speakers
from episodestore.readers.dates import offset_of
from episodestore.readers.speech.utterances import Transcript, Utterance

_TIME = re.compile(r"[#* ]*+[\[(]?(\d\d?:[0-5]\d:[0-5]\d)[\])]?\**(?: \{#[^{}]*\})?")
_LABEL = re.compile(rf"(?P<bold>\*\*)?{speakers.LABEL}(?:\*\*)?:(?:\*\*)?(?:\s+(?P<text>.*))?")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def parse(lines: list[str], *, is_signed: bool) -> Transcript | None:
    """Without Meet's own signature, only the times tell this layout from any other dialogue."""
    if any(line.startswith(("#", "**")) for line in lines):
        lines = [_ESCAPE.sub(r"\1", line) for line in lines]
    times = {
        n: offset_of(time[1]) for n, line in enumerate(lines) if (time := _TIME.fullmatch(line))
    }
    if not times and not is_signed:
        return None
    # Notes on the meeting may stand above its transcript.
    first = next((number for number, offset in times.items() if not offset), 0)
    labels = _labels(lines, first, times)
    opening: list[str] = []
    utterances: list[Utterance] = []
    offset = timedelta()
    for number, line in enumerate(lines):
        if number in times:
            offset = times[number]
        elif label := labels.get(number):
            utterances.append(Utterance(label["name"].strip(), offset, [label["text"] or ""]))
        else:
            (utterances[-1].lines if utterances else opening).append(line)
    return Transcript(opening, utterances) if utterances else None


def _labels(lines: list[str], first: int, times: dict[int, timedelta]) -> dict[int, re.Match[str]]:
    spoken = [n for n in range(first, len(lines)) if lines[n] and n not in times]
    found = {n: label for n in spoken if (label := _LABEL.fullmatch(lines[n]))}
    bold = {n: label for n, label in found.items() if label["bold"]}
    if len(bold) > len(found) / 2:
        return {n: label for n, label in bold.items() if speakers.is_display_name(label["name"])}
    places = sum(number >= min(found, default=0) for number in spoken)
    names = speakers.speakers_among((x["name"] for x in found.values()), places, by_program=True)
    return {
        number: label
        for number, label in found.items()
        if label["name"] in names or speakers.could_be_name(label["name"])
    }
