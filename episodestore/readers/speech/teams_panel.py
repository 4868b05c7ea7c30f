"""A transcript copied from the panel in Teams, with the lines meant for screen readers."""

import re

from episodestore.readers import speakers
from episodestore.readers.dates import offset_of
from episodestore.readers.speech.utterances import Transcript, Utterance

# "1 minute 5 seconds", in any language.
_SPELLED = r"\d{1,3} ?[^\W\d]{1,12}(?:,? \d\d? ?[^\W\d]{1,12}){0,2}"
_CLOCK = re.compile(rf"(?P<spelled>{_SPELLED})? ?(?P<time>\d{{1,3}}:[0-5]\d(?::[0-5]\d)?)")
_CAPTION = re.compile(rf"(?P<name>.{{1,{speakers.LONGEST_LABEL}}}?) {_SPELLED}")
_PORTRAIT = re.compile(r"!\[[^\]]*\]\(\S*\)|_{3,}")
_EVENT = re.compile(r"(started|stopped) transcription")
_SIGN = "Transcript. Use arrow keys to navigate between transcript entries."
# Copying the whole page brings its tabs and buttons along.
_CONTROL = re.compile(
    r"Chat|Shared?|Recap|Speaker Coach|Q&A|Meeting Whiteboard|Has context menu|Open in Stream"
    r"|Content|No files were shared\.|(AI n|N)otes|Mentions|Download|Search|\d+(/\d+)?"
    rf"|{re.escape(_SIGN)}.*"
)


def parse(lines: list[str]) -> Transcript | None:
    lines = _with_whole_clocks([line for line in lines if line and not _PORTRAIT.fullmatch(line)])
    clocks = _clocks(lines)
    if not clocks:
        return None
    names = {lines[number - 1] for number in clocks}
    events = [number for number, line in enumerate(lines) if _EVENT.fullmatch(line)]
    unspoken = {n for number in (*clocks, *events) for n in _heading(lines, number)}
    opening: list[str] = []
    utterances: list[Utterance] = []
    for number, line in enumerate(lines):
        if number in clocks:
            utterances.append(Utterance(lines[number - 1], offset_of(clocks[number]["time"])))
        elif number in unspoken:
            continue
        elif not utterances:
            opening.append(line)
        elif not (caption := _CAPTION.fullmatch(line)) or caption["name"] not in names:
            utterances[-1].lines.append(line)
        elif caption["name"] != utterances[-1].name:
            # The panel scrolls, so a copy may lack the heading above a caption.
            utterances.append(Utterance(caption["name"], utterances[-1].offset))
    if is_signed := any(line.startswith(_SIGN) for line in opening):
        opening = [line for line in opening if not _CONTROL.fullmatch(line)]
    return Transcript(opening, utterances, is_signed)


def _with_whole_clocks(lines: list[str]) -> list[str]:
    """Some browsers put the time in words and the time in figures on a line each."""
    whole: list[str] = []
    for line in lines:
        clock = _CLOCK.fullmatch(f"{whole[-1]} {line}") if whole else None
        if clock and _says_it_twice(clock):
            whole[-1] = clock[0]
        else:
            whole.append(line)
    return whole


def _clocks(lines: list[str]) -> dict[int, re.Match[str]]:
    """The lines with a time that follow a speaker's name."""
    clocks = {n: clock for n, line in enumerate(lines) if n and (clock := _CLOCK.fullmatch(line))}
    if spelled := {n: clock for n, clock in clocks.items() if _says_it_twice(clock)}:
        return spelled
    # With bare times, the line above may as well be the end of a caption.
    clocks = {n: clock for n, clock in clocks.items() if not clock["spelled"]}
    above = [lines[number - 1] for number in clocks]
    names = [line for line in above if speakers.could_be_name(line) and not line.endswith(".")]
    return clocks if len(set(names)) < len(names) >= 0.6 * len(above) else {}


def _says_it_twice(clock: re.Match[str]) -> bool:
    spelled, figures = (re.findall(r"\d+", part or "") for part in clock.group("spelled", "time"))
    return bool(spelled) and {*map(int, spelled), 0} == {*map(int, figures), 0}


def _heading(lines: list[str], last: int) -> range:
    """A name stands above the time, and above that, for those with no portrait, their initials."""
    initials = lines[last - 2] if last > 1 else ""
    has_initials = 0 < len(initials) <= 3 and set(initials) <= {
        word[0].upper() for word in re.findall(r"\w+", lines[last - 1])
    }
    return range(last - 1 - has_initials, last + 1)
