"""Text and Markdown, cut into turns at speakers' labels. With no labels it is one document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import speakers
from episodestore.readers.building import ROLES, TERMINAL_CODE, said
from episodestore.readers.dates import guess_start, moment
from episodestore.readers.headers import header_of
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source

FORMAT = "text"

# `User: text`, `**User:** text` and `**User**: text`
_INLINE = re.compile(
    r" {0,3}(\*\*|__|)([^:：*\n]{1,50}?) ?(?:[:：]\1|\1[:：])(?:\s+|$|(?<=：))(.*)"
)
# `## User`, `**User**` and `You said:`, on a line of their own
_ALONE = re.compile(
    r"(?:#{1,6} +\W{0,4}(\w+)(?: said)?\W{0,3}(?: \([^()]{1,60}\))?|_?\*\*(\w+)\*\*_?|(\w+) said:)"
)
# `**Ann** (2024-03-05 10:00): text` and `[2024-03-05T10:00:00Z] Ann: text`
_STAMP = r"(?P<time>\d{4}-\d\d-\d\d[T ][\d:.]{5,15}(?:Z|[+-][\d:]{4,5})?)"
_NAME = r"\**(?P<name>[^\s:*(][^:*(]{0,49}?)\**"
_STAMPED = [
    re.compile(rf"{_NAME} [(\[]{_STAMP}[)\]]:\**\s*(?P<text>.*)"),
    re.compile(rf"\[?{_STAMP}\]? {_NAME}:\**(?:\s+|$)(?P<text>.*)"),
]
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_RULE = re.compile(r"\s*(-{3,}|\*{3,}|={3,})?\s*")


@dataclass(frozen=True)
class _Label:
    line: int
    speaker: str
    text: str
    stands_alone: bool = False
    time: str | None = None


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> Iterator[Finding]:
    lines = _lines(source.text())
    labels = _labels(lines)
    header = header_of(lines[: labels[0].line] if labels else lines[:20])
    if labels:
        messages, title = (
            said("user", header.rest) + _turns(lines, labels, source.options.zone),
            header.title,
        )
    else:
        messages = said("user", "\n".join(lines))
        title = header.title if "\n".join(lines[:20]).lstrip().startswith(("#", "---")) else None
    if not messages:
        return
    if not labels:
        yield speakers.NONE_FOUND
    started_at = next((message.timestamp for message in messages if message.timestamp), None)
    if started_at is None:
        started_at, notes = guess_start(source, header.dated)
        yield from notes
    yield Conversation(FORMAT, messages, title=title, started_at=started_at)


def messages_in(text: str, zone: tzinfo) -> list[Message]:
    lines = _lines(text)
    labels = _labels(lines)
    opening = lines[: labels[0].line] if labels else lines
    return said("user", "\n".join(opening)) + _turns(lines, labels, zone)


def _lines(text: str) -> list[str]:
    return TERMINAL_CODE.sub("", text).split("\n")  # a colour would hide a label


def _labels(lines: list[str]) -> list[_Label]:
    candidates = list(_candidates(lines))
    stamped = [label for label in candidates if label.time]
    if len(stamped) > len(candidates) / 2:
        return stamped
    # Where headings mark the turns, a `User:` inside one is a quotation.
    headings = [label for label in candidates if label.stands_alone]
    by_role = [label for label in candidates if label.speaker.lower() in ROLES]
    for labels in (headings, by_role):
        if {"user", "assistant"} <= {ROLES[label.speaker.lower()] for label in labels}:
            return _without_quoted_machinery(labels)
    first = candidates[0].line if candidates else 0
    filled = sum(1 for line in lines[first:] if line.strip())
    names = speakers.speakers_among((label.speaker for label in candidates), filled)
    names |= {label.speaker for label in by_role}
    # "Ann: …" and "Assistant: …" are a dialogue, even when each speaks once.
    if by_role and candidates[0].line == 0 and speakers.could_be_name(candidates[0].speaker):
        names.add(candidates[0].speaker)
    labels = _without_quoted_machinery([label for label in candidates if label.speaker in names])
    # One label far into a document, such as "User: admin", does not make it a conversation.
    return labels if len(labels) > 1 or (labels and not "".join(lines[:first]).strip()) else []


def _without_quoted_machinery(labels: list[_Label]) -> list[_Label]:
    """`Model: T5` or `Function: parse` in a reply is part of that reply."""
    doubtful = {"model", "function", "function_call", "observation", "developer", "cursor"}
    sure = [
        label for label in labels if label.stands_alone or label.speaker.lower() not in doubtful
    ]
    has_reply = any(ROLES.get(label.speaker.lower()) == "assistant" for label in sure)
    return sure if has_reply else labels


def _candidates(lines: list[str]) -> Iterator[_Label]:
    fenced = _fenced(lines)
    for number, line in enumerate(lines):
        if number in fenced:
            continue
        alone = _ALONE.fullmatch(line.strip()) if len(line) < 100 else None
        if alone and (word := alone[1] or alone[2] or alone[3]).lower() in ROLES:
            yield _Label(number, word, "", stands_alone=True)
        elif stamped := _STAMPED[0].match(line) or _STAMPED[1].match(line):
            yield _Label(number, stamped["name"], stamped["text"], time=stamped["time"])
        elif (inline := _INLINE.match(line)) and inline[2].strip():
            yield _Label(number, inline[2].strip(), inline[3])


def _fenced(lines: list[str]) -> set[int]:
    """The lines inside code fences. A fence that is never closed hides nothing."""
    inside: set[int] = set()
    start, opening = 0, ""
    for number, line in enumerate(lines):
        if opening:
            if line.strip().startswith(opening) and not line.strip().strip(opening[0]):
                inside.update(range(start + 1, number))
                opening = ""
            continue
        inline = _INLINE.match(line)
        if fence := _FENCE.match(inline[3] if inline else line):
            start, opening = number, fence[1]
    return inside


def _turns(lines: list[str], labels: list[_Label], zone: tzinfo) -> list[Message]:
    messages = []
    ends = [label.line for label in labels[1:]] + [len(lines)]
    for label, end in zip(labels, ends, strict=False):
        body = [label.text, *lines[label.line + 1 : end]]
        while body and _RULE.fullmatch(body[-1].strip()):
            body.pop()
        role, name = speakers.role_and_name(label.speaker)
        messages += said(role, "\n".join(body), name=name, timestamp=moment(label.time, zone))
    return messages
