"""Which lines of a text begin a turn. The whole text decides, and never a line by itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from episodestore.readers import speakers
from episodestore.readers.building import ROLES
from episodestore.readers.chat_text.fences import Fences, is_rule

# `User: text`, `**User:** text` and `**User**: text`
_INLINE = re.compile(
    r" {0,3}(?P<bold>\*\*|__|)"
    rf"(?P<name>(?>\([^()]{{0,60}}\)|[^:：*]){{1,{speakers.LONGEST_LABEL}}}?)"
    r" ?(?:[:：]\1|\1[:：])(?:\s+|$|(?<=：))(?P<text>.*)"
)
# `## User`, `**User**` and `You said:`, on a line of their own
_ALONE = re.compile(
    r"(?P<level>#{1,6}) +\W{0,4}(\w+)(?: said)?\W{0,3}(?: \([^()]{1,60}\))?"
    r"|_?\*\*(\w+)\*\*_?|(\w+) said:"
)
# `**Ann** (2024-03-05 10:00): text` and `[2024-03-05T10:00:00Z] Ann: text`
_STAMP = r"(?P<time>\d{4}-\d\d-\d\d[T ][\d:.]{5,15}(?:Z|[+-][\d:]{4,5})?)"
_NAME = rf"\**+(?P<name>[^\s:*][^:*]{{0,{speakers.LONGEST_LABEL}}}?)\**+"
_STAMPED = [
    re.compile(rf"{_NAME} [(\[]{_STAMP}[)\]]:\**\s*(?P<text>.*)"),
    re.compile(rf"\[?{_STAMP}\]? {_NAME}:\**(?:\s+|$)(?P<text>.*)"),
]
# `Model: T5` or `Function: parse` is more often a line of a reply than a speaker.
_DOUBTFUL = {"model", "function", "function_call", "observation", "developer", "cursor"}

_CURSOR_EXPORT = re.compile(r"_Exported on .* from Cursor\b")

Layout = Literal["stamped", "ruled", "dialogue", "names"]


@dataclass(frozen=True)
class Label:
    line: int
    speaker: str
    text: str
    # How it is written: the marks around it.
    style: str
    stands_alone: bool = False
    time: str | None = None

    @property
    def role(self) -> str | None:
        return ROLES.get(self.speaker.lower())

    @property
    def form(self) -> tuple[str, str]:
        return self.style, self.speaker.lower()

    @property
    def is_doubtful(self) -> bool:
        return not self.stands_alone and self.speaker.lower() in _DOUBTFUL


@dataclass(frozen=True)
class Labelling:
    layout: Layout
    labels: list[Label]
    # One label for each regular speaker. Any label in such a form begins a turn.
    cast: list[Label]


def labelling_of(lines: list[str]) -> Labelling:
    found = list(_candidates(lines))
    if any(map(_CURSOR_EXPORT.match, lines[:5])) and _has_both_parties(
        ruled := _below_rules(found, lines, 0)
    ):
        return Labelling("ruled", ruled, [])
    stamped = [label for label in found if label.time]
    by_role = [label for label in found if label.role]
    if len(stamped) > len(found) / 2 or (_has_both_parties(stamped) and by_role[0].time):
        return Labelling("stamped", stamped, [])
    if parties := _parties(by_role):
        return Labelling("dialogue", _dialogue(by_role, parties), parties)
    labels = _by_name(found, lines)
    return Labelling("names", labels, list({x.speaker: x for x in reversed(labels)}.values()))


def labelling_from(lines: list[str], first: int, layout: Layout) -> Labelling | None:
    """Go on from line `first`, after the lines of the cast. None if the layout may have changed."""
    cast = [_label(number, lines[number]) for number in range(first)]
    known = [label for label in cast if label]
    found = list(_candidates([""] * first + lines[first:]))
    if layout == "stamped":
        labels = [label for label in found if label.time]
    elif layout == "ruled":
        labels = _below_rules(found, lines, first)
    elif layout == "dialogue":
        labels = _dialogue([label for label in found if label.role], known)
    else:
        names = {label.speaker for label in known}
        if any(x.role or speakers.might_join(x.speaker) for x in found if x.speaker not in names):
            return None
        labels = [label for label in found if label.speaker in names]
    return Labelling(layout, labels, known) if labels and labels[0].line == first else None


def _below_rules(found: list[Label], lines: list[str], first: int) -> list[Label]:
    """Cursor draws a rule above each turn, so any other `**User**` is a heading in a reply."""
    return [
        label
        for label in found
        if label.form in (("bold line", "user"), ("bold line", "cursor"))
        if label.line == first or is_rule("".join(lines[max(label.line - 2, 0) : label.line]))
    ]


def _has_both_parties(labels: Iterable[Label]) -> bool:
    return {"user", "assistant"} <= {label.role for label in labels}


def _parties(by_role: list[Label]) -> list[Label]:
    """The user's first label, and the assistant's label that most often answers it."""
    headings = [label for label in by_role if label.stands_alone]
    if _has_both_parties(headings):
        above = (x for x in by_role if x.line < headings[0].line and not x.is_doubtful)
        # A `User:` above the headings is a field, and one below them is a quotation.
        by_role = by_role if _has_both_parties(above) else headings
    if not _has_both_parties(by_role):
        return []
    user = next(label for label in by_role if label.role == "user")
    answers: dict[tuple[int, tuple[str, str]], Label] = {}
    prompts = 0
    for label in by_role:
        prompts += label.form == user.form
        if label.role == "assistant":
            answers.setdefault((prompts, label.form), label)
    counts = Counter(form for _, form in answers)
    assistant = max(
        answers.values(),
        key=lambda x: (not x.is_doubtful, counts[x.form], x.style == user.style),
    )
    return [user, assistant]


def _dialogue(by_role: list[Label], parties: list[Label]) -> list[Label]:
    """The two parties' labels, and others only where those two leave a turn missing."""
    forms = {party.form for party in parties}
    labels: list[Label] = []
    between: list[Label] = []
    for label in by_role:
        if label.form in forms:
            labels += [*_filling(between, labels[-1] if labels else None, label), label]
            between = []
        else:
            between.append(label)
    return labels + _filling(between, labels[-1] if labels else None, None)


def _filling(between: list[Label], before: Label | None, after: Label | None) -> list[Label]:
    sure = [label for label in between if not label.is_doubtful]
    if before is None:
        return [x for x in sure if after and x.stands_alone == after.stands_alone]
    machinery = [x for x in between if x.role in ("system", "tool") and x.style == before.style]
    if before.role == "user" and not (after and after.role == "assistant"):
        return [label for label in sure if label.role == "assistant"][:1]
    if before.role == "assistant" and after and after.role == "assistant":
        return [label for label in sure if label.role == "user"][:1] or machinery
    return [label for label in machinery if label.stands_alone and before.role == "user"]


def _by_name(found: list[Label], lines: list[str]) -> list[Label]:
    first = found[0].line if found else 0
    filled = [number for number in range(first, len(lines)) if lines[number].strip()]
    paragraphs = {number for number in filled if number == first or not lines[number - 1].strip()}
    names = speakers.speakers_among((label.speaker for label in found), len(filled))
    opening = (label.speaker for label in found if label.line in paragraphs)
    names |= speakers.speakers_among(opening, len(paragraphs))
    by_role = [label for label in found if label.role]
    has_reply = any(label.role == "assistant" and not label.is_doubtful for label in by_role)
    names |= {label.speaker for label in by_role}
    # "Ann: …" and "Assistant: …" are a dialogue, even when each speaks once.
    if by_role and first == 0 and speakers.could_be_name(found[0].speaker):
        names.add(found[0].speaker)
    labels = [x for x in found if x.speaker in names and not (has_reply and x.is_doubtful)]
    # One label far into a document, such as "User: admin", does not make it a conversation.
    return labels if len(labels) > 1 or (labels and not "".join(lines[:first]).strip()) else []


def _candidates(lines: list[str]) -> Iterator[Label]:
    fenced = Fences(lines).inside
    for number, line in enumerate(lines):
        if number not in fenced and (label := _label(number, line)):
            yield label


def _label(number: int, line: str) -> Label | None:
    alone = _ALONE.fullmatch(line.strip()) if len(line) < 100 else None
    if alone and (word := alone[2] or alone[3] or alone[4]).lower() in ROLES:
        style = alone["level"] or ("bold line" if alone[3] else "said")
        return Label(number, word, "", style, stands_alone=True)
    if ":" not in line and "：" not in line:
        return None
    if stamped := _STAMPED[0].match(line) or _STAMPED[1].match(line):
        return Label(number, stamped["name"], stamped["text"], "stamped", time=stamped["time"])
    if (inline := _INLINE.match(line)) and (name := inline["name"].strip()):
        bare = name.strip("[]")
        name = bare if speakers.NUMBERED.fullmatch(bare) else name
        return Label(number, name, inline["text"], inline["bold"])
    return None
