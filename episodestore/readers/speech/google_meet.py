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
# The word that ends a transcript's title, and the language that it shows the date to be in.
_LANGUAGES = {"Transcript": "en", "Transcripción": "es", "Transcrição": "pt", "Transcription": "fr"}
_LANGUAGES |= {"Transkript": "de", "Trascrizione": "it", "文字起こし": "ja", "스크립트": "ko"}
TITLE_END = re.compile(rf"(?m) ?\\?[-–] ({'|'.join(_LANGUAGES)})\b\W{{0,9}}$")
_TAB = re.compile(r"[#* ]*+(📖|📝) \w+\**")
_DATE = re.compile(r"(?:(\d\d?)\.? (?:de )?)?([^\W\d]+)\.? (?:(\d\d?), |de )?(\d{4})")
# "Transcription ended after 00:28:51", in any language.
_ENDED = re.compile(r"[^:]{0,60}\d\d:\d\d:\d\d[^:]{0,30}")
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
    if any(map(TITLE_END.search, lines)):
        lines = _without_footer(lines, times)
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
    is_titled = any(map(TITLE_END.search, opening))
    return Transcript(opening, utterances, is_titled) if utterances else None


def _without_footer(lines: list[str], times: dict[int, timedelta]) -> list[str]:
    """It gives the meeting's length, and then a sentence about errors."""
    for number in [n for n, line in enumerate(lines) if line][-2:]:
        is_last = not any(map(_LABEL.fullmatch, lines[number:]))
        if number not in times and _ENDED.fullmatch(lines[number]) and is_last:
            return lines[:number]
    return lines


def tidied(opening: list[str]) -> list[str]:
    """The transcript's own date and title come first, and then any notes that stood above them."""
    lines = "\n".join(opening).rstrip().split("\n")
    end = TITLE_END.search(title := lines.pop())
    if not end or speakers.is_field(title.partition(":")[0]):
        return opening
    dates = {line: date for line in lines if (date := _date(line, _LANGUAGES[end[1]]))}
    notes = [line for line in lines if line not in dates and not _TAB.fullmatch(line)]
    return [*dates.values(), f"# {title[: end.start()].strip('#* ')}", *notes]


def _date(line: str, language: str) -> str | None:
    if not (date := _DATE.fullmatch(line)) or not (day := date[1] or date[3]):
        return None
    from babel.dates import get_month_names

    names = get_month_names("wide", locale=language).items()
    month = next((n for n, name in names if name.lower().startswith(date[2].lower())), None)
    return f"{date[4]}-{month:02}-{day:0>2}" if month else None


def _labels(lines: list[str], times: dict[int, timedelta]) -> dict[int, tuple[str, str]]:
    """The name and the words of each line that has both."""
    # Notes on the meeting may stand above its transcript.
    title = next((n for n, line in enumerate(lines) if TITLE_END.search(line)), len(lines))
    below = next((n for n in range(title + 1, len(lines)) if lines[n]), None)
    start = below if below in times else next((n for n, x in times.items() if not x), None)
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
