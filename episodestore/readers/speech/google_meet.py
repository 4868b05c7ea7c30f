"""Google Meet, as text or Markdown: a name on each line, and the time every few minutes."""

import re
from datetime import timedelta
from itertools import dropwhile

from episodestore.readers import speakers
from episodestore.readers.dates import offset_of
from episodestore.readers.speech.utterances import Transcript, Utterance

_TIME = re.compile(r"[#* ]*+[\[(]?(\d\d?:[0-5]\d:[0-5]\d)[\])]?\**(?: \{#[^{}]*\})?")
_TEXT = r"(?:\s+(?P<text>.*))?"
_LABEL = re.compile(rf"(?:\*\*)?{speakers.LABEL}(?:\*\*)?:(?:\*\*)?{_TEXT}")
# Bold type shows where a name ends, even if it has a colon of its own.
_BOLD = re.compile(rf"\*\*(?P<name>[^\s*][^*]{{0,{speakers.LONGEST_LABEL}}}):\*\*{_TEXT}")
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
    labels = _labels(lines, times)
    opening: list[str] = []
    utterances: list[Utterance] = []
    offset = timedelta()
    for number, line in enumerate(lines):
        if number in times:
            offset = times[number]
        elif number in labels:
            name, words = labels[number]
            utterances.append(Utterance(name, offset, [words]))
        else:
            (utterances[-1].lines if utterances else opening).append(line)
    return Transcript(opening, utterances) if utterances else None


def _labels(lines: list[str], times: dict[int, timedelta]) -> dict[int, tuple[str, str]]:
    """The name and the words of each line that has both."""
    # Notes on the meeting may stand above its transcript.
    start = next((number for number, offset in times.items() if not offset), None)
    spoken = [n for n in range(start or 0, len(lines)) if lines[n] and n not in times]
    found = {n: x for n in spoken if (x := _BOLD.fullmatch(lines[n]) or _LABEL.fullmatch(lines[n]))}
    if start is None:  # nothing else sets off a header's fields
        found = dict(dropwhile(lambda item: speakers.is_field(item[1]["name"]), found.items()))
    labels = {n: (label["name"].strip(), label["text"] or "") for n, label in found.items()}
    bold = {n: label for n, label in labels.items() if lines[n].startswith("**")}
    if len(bold) > len(labels) / 2:
        return {n: label for n, label in bold.items() if not speakers.is_part_of_sentence(label[0])}
    places = sum(number >= min(labels, default=0) for number in spoken)
    names = speakers.speakers_among((name for name, _ in labels.values()), places, by_program=True)
    labels = {n: x for n, x in labels.items() if x[0] in names or speakers.could_be_name(x[0])}
    return dict(zip(labels, speakers.with_whole_names(list(labels.values())), strict=True))
