"""Formats drift without notice, so every field is read as if it might be absent or mistyped."""

import hashlib
import json
import re
from typing import Any

Record = dict[str, Any]

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPES = re.compile(
    r"(?i)\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))"
)
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GAP = re.compile(r"[\s\0]+")
# An object that is part of no other, since no colon, comma or bracket comes before it.
_NEXT_RECORD = re.compile(r'(?<![:,\[\s])\{"\w+":')
_DECODER = json.JSONDecoder(strict=False)


def mend_surrogates(json_text: str) -> str:
    """Agents cut strings in the middle of an emoji, and half of one cannot be stored as UTF-8."""
    if not _SURROGATE_ESCAPE.search(json_text):
        return json_text
    return _ESCAPES.sub(lambda escape: "\\ufffd" if escape[1] else escape[0], json_text)


def parse_json(text: str) -> Any:
    """The value, or None if the text is not JSON."""
    try:
        return _DECODER.decode(mend_surrogates(text))
    except (ValueError, RecursionError):
        return None


def values_on(line: str) -> tuple[list[Any], bool]:
    """A line's values, and whether they are all of it. Two writers may leave out a newline."""
    text, end = mend_surrogates(line).strip(), 0
    values: list[Any] = []
    while end < len(text):
        try:
            value, end = _DECODER.raw_decode(text, end)
        except (ValueError, RecursionError):
            return values + _after_torn_record(text, end), False
        if not isinstance(value, dict) and (values or end < len(text)):
            return values, False
        values.append(value)
        end = gap.end() if (gap := _GAP.match(text, end)) else end
    return values, True


def _after_torn_record(text: str, start: int) -> list[Record]:
    """A writer that was stopped leaves part of a record, and the next goes on from there."""
    found = _NEXT_RECORD.search(text, start + 1) if text.startswith("{", start) else None
    return records_of([parse_json(text[found.start() :])]) if found else []


def text_of(value: object) -> str:
    return value if isinstance(value, str) else ""


def label_of(*values: object) -> str | None:
    """The first value that can serve as an id, a name or a title."""
    for value in values:
        if value is None:
            continue
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # as pandas writes a column of ids with gaps
        if isinstance(value, str | int) and not isinstance(value, bool) and str(value).strip():
            return str(value).strip()
    return None


def record_of(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def records_of(value: object) -> list[Record]:
    return [item for item in list_of(value) if isinstance(item, dict)]


def is_uuid(text: str | None) -> bool:
    return bool(text and _UUID.fullmatch(text))


def looks_unique(id: str | None) -> bool:
    """Whether an id was drawn at random, as a UUID is, and not counted or chosen."""
    return bool(id and (_UUID.search(id) or re.search(r"[0-9a-f]{20}", id)))


def digest(*parts: object) -> str:
    """A stable id for something that its source gave none."""
    return hashlib.blake2b(json.dumps(parts, default=str).encode(), digest_size=12).hexdigest()
