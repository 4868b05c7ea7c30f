"""Transcripts with a time by each speaker's name, or with times alone, as Otter's may be."""

import re
from collections import Counter
from datetime import timedelta

from episodestore.readers import speakers
from episodestore.readers.dates import DATE_IN_TEXT, offset_of
from episodestore.readers.speech.utterances import Transcript, Utterance, joined

_TIME = r"(?P<time>\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d{1,3})?)(?: ?(?P<half>[AaPp][Mm]))?"
_IN_NAME = r"(?>\([^():]{1,30}: [^()]{1,30}\)|[^:*\t]|:(?= ?[^\s\d*]))"
_TAG = r"(?:\[[^\[\]:]{1,30}\] ?)?"  # as in "[Host] Ann"
_NAME = rf"\**+(?P<name>{_TAG}[^\s:*\[\]]{_IN_NAME}{{0,{speakers.LONGEST_LABEL}}}?)\**+"
_TEXT = r":\**+(?:\s++(?P<text>.*))?"
# Zoom's saved captions give the time of day.
_ZOOM = re.compile(rf"\[(?P<name>\S.{{0,{speakers.LONGEST_LABEL}}})\] {_TIME}")
_LAYOUTS = [
    # [01:02] Ann: text
    re.compile(rf"\**+[\[(]?{_TIME}[\])]?\**+\s++(?:[-–] )?\**+{speakers.LABEL}\**+{_TEXT}"),
    re.compile(rf"{_NAME} ?[\[(]{_TIME}[\])]\**+(?:{_TEXT})?"),  # Ann (01:02): text
    re.compile(rf"{_NAME}(?=\s\s|\t)\s++{_TIME}"),  # Ann  0:03
    _ZOOM,
]
# With one space, "Until 10:30" fits as well, so these names have to recur.
_WEAK = re.compile(rf"{_NAME} {_TIME}")
_TIME_ALONE = re.compile(rf"[#* ]*+[\[(]?{_TIME}[\])]?\**")
_SHORT_NAME = 6

Labels = dict[int, re.Match[str]]


def parse(lines: list[str], *, is_otter: bool) -> Transcript | None:
    labels = _named(lines, is_otter=is_otter)
    times = _times_alone(lines)
    if not labels:
        return _nameless(lines, times, is_otter=is_otter)
    if is_otter:  # it leaves out the names that it does not know
        return _cut(lines, times | labels)
    marks = {number for number, time in times.items() if time["time"].count(":") == 2}
    return _cut(["" if n in marks else line for n, line in enumerate(lines)], labels)


def _cut(lines: list[str], labels: Labels) -> Transcript:
    opening: list[str] = []
    utterances: list[Utterance] = []
    for number, line in enumerate(lines):
        if label := labels.get(number):
            utterances.append(_utterance(label))
        else:
            (utterances[-1].lines if utterances else opening).append(line)
    return Transcript(opening, utterances)


def _named(lines: list[str], *, is_otter: bool) -> Labels:
    """The labels in the one layout that most of them have. Another is speech, or a quotation."""

    def plain(labels: Labels) -> int:
        return sum(len(label["name"].split()) <= _SHORT_NAME for label in labels.values())

    strong = max((_matching(lines, x, is_otter=is_otter) for x in _LAYOUTS), key=plain)
    counts = Counter(label["name"] for label in strong.values())
    if plain(strong) or len(counts) < len(strong):
        return {
            number: label
            for number, label in strong.items()
            if counts[label["name"]] > 1 or not speakers.is_part_of_sentence(label["name"])
        }
    weak = _matching(lines, _WEAK, is_otter=is_otter)
    names = [label["name"] for label in weak.values() if speakers.could_be_name(label["name"])]
    if len(set(names)) == len(names) and not is_otter:
        return {}
    return {
        number: label
        for number, label in weak.items()
        if _is_made_of_names(label)
        or (
            not lines[number - 1]
            and speakers.is_display_name(label["name"])
            and not _has_bare_colon(label)
        )
    }


def _matching(lines: list[str], layout: re.Pattern[str], *, is_otter: bool) -> Labels:
    labels = {
        number: label
        for number, line in enumerate(lines)
        if ":" in line and (label := layout.fullmatch(line))
        if not DATE_IN_TEXT.search(label["name"]) and label["name"].lower() != "duration"
    }

    def heads_a_speech(number: int) -> bool:
        """As "Team: Ops  0:03" does, and "Ann: Come at  10:30" does not."""
        opens = number == 0 or not lines[number - 1] or _is_made_of_names(labels[number])
        has_words = any(lines[number + 1 : number + 2])
        is_apart = number - 1 not in labels and number + 1 not in labels
        is_alone = not labels[number].groupdict().get("text")
        return opens and has_words and is_apart and is_alone and (is_otter or len(labels) > 1)

    return {n: x for n, x in labels.items() if not _has_bare_colon(x) or heads_a_speech(n)}


def _has_bare_colon(label: re.Match[str]) -> bool:
    return label.re is not _ZOOM and ":" in re.sub(r"\([^()]*\)", "", label["name"])


def _is_made_of_names(label: re.Match[str]) -> bool:
    return all(speakers.could_be_name(part.strip()) for part in label["name"].split(":"))


def _times_alone(lines: list[str]) -> Labels:
    return {n: time for n, line in enumerate(lines) if (time := _TIME_ALONE.fullmatch(line))}


def _nameless(lines: list[str], times: Labels, *, is_otter: bool) -> Transcript | None:
    """A recording begins within its first minute, which tells it from a timetable."""
    offsets = [offset_of(time["time"]) for time in times.values()]
    runs_on = len(offsets) > 1 and offsets[0] < timedelta(minutes=1) and offsets == sorted(offsets)
    if not offsets or not (is_otter or runs_on):
        return None
    transcript = _cut(lines, times)
    # Video sites give a time to every few words, and no paragraphs.
    if any(lines[number - 1] for number in list(times)[1:]) and not is_otter:
        transcript.utterances = joined(transcript.utterances)
    return transcript


def _utterance(label: re.Match[str]) -> Utterance:
    parts = label.groupdict()
    offset = offset_of(parts["time"])
    if half := parts["half"]:
        clock = offset_of(f"{parts['time']}:00") if parts["time"].count(":") == 1 else offset
        offset = clock % timedelta(hours=12) + timedelta(hours=12 * (half.lower() == "pm"))
    name = parts.get("name", "").strip() or None
    is_time_of_day = bool(half) or label.re is _ZOOM
    return Utterance(name, offset, [parts.get("text") or ""], is_time_of_day)
