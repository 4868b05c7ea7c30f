"""A file of JSON, whether it is one document or has a value on each line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from episodestore.readers import limits
from episodestore.readers.json_stream import EACH, outline, stream_values, values_in
from episodestore.readers.values import Record, parse_json, records_of, values_on

# Up to this size the standard parser is quicker, and it also takes NaN and raw control characters.
SMALL_DOCUMENT = 8 * limits.MB
_SAMPLE_LINES = 50
_SAMPLE_SIZE = limits.MB
_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|\[\s*[\[{"]|"|\]|$))')
# A chat or a note that quotes JSON lines, or a document that has an item on each line.
_OPENS_OTHER_TEXT = re.compile(r'[^"{}]*$|.*[\[{]$')

OpenText = Callable[[], IO[str]]


@dataclass(frozen=True)
class JsonFile:
    open_text: OpenText
    # The document, or a list of the first lines' values. A big document's end is left out.
    outline: Any
    by_line: bool = False
    complete: bool = False

    def sample(self, *path: str) -> list[Record]:
        """The first few objects at a path, to tell the format by. The last may lack its end."""
        tops = self.outline if self.by_line else [self.outline]
        return records_of([value for top in tops for value in values_in(top, path)][:_SAMPLE_LINES])

    def values(self, *path: str) -> Iterator[Any]:
        """Every value at a path of keys and `EACH`, in the document or in each line."""
        if self.complete:
            yield from values_in(self.outline, path)
            return
        with self.open_text() as stream:
            if not self.by_line:
                yield from stream_values(stream, path)
                return
            while line := stream.readline(limits.UNIT_BYTES):
                check_line(len(line))
                found, is_sound = values_on(line)
                for value in found:
                    yield from values_in(value, path)
                if not is_sound:
                    yield None

    @property
    def records_path(self) -> tuple[str, ...]:
        """Where the outermost objects lie: in an array, or on their own."""
        top = self.outline[0] if self.by_line else self.outline
        return (EACH,) if isinstance(top, list) else ()


def check_line(length: int) -> None:
    if length >= limits.UNIT_BYTES:
        raise limits.too_large("a line", limits.UNIT_BYTES)


def inspect_json(open_text: OpenText, head: str) -> JsonFile | None:
    """None if the text is not JSON. Broken JSON is still JSON, and so is never taken for prose."""
    if not head.lstrip().startswith(("{", "[")) and '\n{"' not in head:
        return None
    with open_text() as stream:
        lines = _first_lines(stream)
    by_line = [found if is_sound else [] for found, is_sound in map(values_on, lines)]
    values = [found[0] if found else None for found in by_line]
    sound = [value for found in by_line for value in found if isinstance(value, dict | list)]
    if values and (isinstance(values[0], dict) or len(sound) == len(lines) > 1):
        return JsonFile(open_text, sound, by_line=True)
    if _is_log_with_damaged_start(lines, values):
        return JsonFile(open_text, sound, by_line=True)
    with open_text() as stream:
        text = stream.read(SMALL_DOCUMENT)
    if len(text) < SMALL_DOCUMENT and (document := parse_json(text)) is not None:
        return JsonFile(open_text, document, complete=True)
    if not _LOOKS_LIKE_JSON.match(head):
        return None
    with open_text() as stream:
        return JsonFile(open_text, outline(stream))


def _is_log_with_damaged_start(lines: list[str], values: list[Any]) -> bool:
    if not lines or _OPENS_OTHER_TEXT.match(lines[0].strip()):
        return False
    whole = sum(line[0] == "{" and v is not None for line, v in zip(lines, values, strict=True))
    return whole > 0 and whole >= (len(lines) - 2) / 2


def _first_lines(stream: IO[str]) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < _SAMPLE_LINES and (size < _SAMPLE_SIZE or len(lines) < 2):
        line = stream.readline(4 * SMALL_DOCUMENT)
        if not line or len(line) == 4 * SMALL_DOCUMENT:
            break  # the end, or a big document on one line
        size += len(line)
        if line.strip():
            lines.append(line)
    return lines
