"""The lines above a transcript's first turn: a title, a date, and perhaps words worth keeping."""

import re
from dataclasses import dataclass

from episodestore.readers.dates import DATE_IN_TEXT

_FIELD = re.compile(
    r"(?i)[-*_ ]*(title|subject|topic|meeting|date|time|created|updated|exported|started|recorded"
    r"|duration|attendees|participants|link|project|source|author|model)[*_]*:[*_ ]*(.*)"
)
_FURNITURE = re.compile(
    r"(?i)[-=_*\s]*|[#* ]*(📖 )?transcript:?\**|(\d+[hms] ?)+|<!--.*-->|skip to content"
)
# A date that stands with little else: a weekday, a length or an end, or the saving program.
_AROUND_A_DATE = re.compile(
    r"(?i)[#*_, ]*+(\w{0,9}|exported on .*from .*)[#*_, ]*+([-–·•] [\d:]+( ?[ap]m)?)?[*_]*"
)
_KEPT_FIELDS = ("title", "subject", "topic", "attendees", "participants")
_CREDITS = ("source", "author", "model")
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
            elif key in _KEPT_FIELDS or (key in _CREDITS and " " in field[2]):
                rest.append(line)
            if key not in ("updated", "exported"):
                dated.append(text)
        else:
            dated.append(text)
            remainder = DATE_IN_TEXT.sub("", text)
            if remainder != text and _AROUND_A_DATE.fullmatch(" ".join(remainder.split())):
                pass
            elif title and text.strip("#* ") == title:
                pass  # a heading that repeats the front matter
            elif _is_title(text, is_first=not seen) and not title and not any(rest):
                title = text.strip("#* ")
            else:
                rest.append(line)
        seen += 1
    return Header(title or None, "\n".join(dated), "\n".join(rest).strip())


def _is_title(text: str, *, is_first: bool) -> bool:
    if text.startswith("#") or text.endswith("Transcript"):
        return True
    return is_first and not text.endswith((".", "?", "!", ":"))
