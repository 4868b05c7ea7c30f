"""The lines above a transcript's first turn: a title, a date, and perhaps words worth keeping."""

import re
from dataclasses import dataclass

from episodestore.readers.dates import DATE_IN_TEXT

_FIELD = re.compile(
    r"(?i)[-*_ ]*(title|subject|topic|meeting|date|time|created|updated|exported|started|recorded"
    r"|duration|attendees|participants|link|project)[*_]*:[*_ ]*(.*)"
)
_FURNITURE = re.compile(r"(?i)[-=_*\s]*|transcript:?|(\d+[hms] ?)+")
_HEADER_LINES = 12
_SHORT_LINE = 120


@dataclass(frozen=True)
class Header:
    title: str | None
    # The lines that may say when the conversation took place.
    dated: str
    rest: str


def header_of(lines: list[str]) -> Header:
    title = None
    dated: list[str] = []
    rest: list[str] = []
    seen = 0
    for line in lines:
        text = line.strip()
        if seen >= _HEADER_LINES or len(text) > _SHORT_LINE:
            rest.append(line)
        elif _FURNITURE.fullmatch(text):
            rest.append("")
            continue
        elif field := _FIELD.fullmatch(text):
            key = field[1].lower()
            if key in ("title", "subject", "topic", "meeting") and not title:
                title = field[2].strip("\"'")
            elif key in ("title", "subject", "topic", "attendees", "participants"):
                rest.append(line)
            if key not in ("updated", "exported"):
                dated.append(text)
        else:
            dated.append(text)
            remainder = DATE_IN_TEXT.sub("", text)
            if remainder != text and len(remainder.strip("#*_ ,")) <= len("Wednesday"):
                pass
            elif not seen and (text.startswith("#") or not text.endswith((".", "?", "!", ":"))):
                title = text.strip("#* ")
            else:
                rest.append(line)
        seen += 1
    return Header(title or None, "\n".join(dated), "\n".join(rest).strip())
