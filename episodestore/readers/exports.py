"""Files that hold many whole conversations, one in each JSON value."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from episodestore.basics.conversations import Conversation
from episodestore.errors import UnreadableError
from episodestore.readers import lines as jsonl
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.json_stream import EACH, values_in
from episodestore.readers.limits import ExpansionError
from episodestore.readers.source import Source
from episodestore.readers.unknown import EMPTY
from episodestore.readers.values import Record

Path = tuple[str, ...]
Convert = Callable[[Any, Source], Conversation | Notice]

_PATHS: tuple[Path, ...] = ((), (EACH,), ("conversations", EACH), ("data", EACH))


def path_to(source: Source, is_conversation: Callable[[Record], bool]) -> Path | None:
    """Where the conversations lie: on their own, in an array, or in an object around one."""
    for path in _PATHS:
        if source.json and any(map(is_conversation, source.json.sample(*path))):
            return path
    return None


def read_each(
    source: Source, format: str, path: Path | None, convert: Convert
) -> Iterator[Finding]:
    assert source.json is not None
    assert path is not None
    if not source.json.by_line:
        yield from convert_each(source.json.values(*path), source, convert)
        return
    lines = jsonl.Lines(source, format)
    count, chunk_start = lines.state.get("count", 0), lines.offset
    for value in lines:
        if lines.unterminated or lines.offset - chunk_start >= jsonl.CHUNK_BYTES:
            yield from lines.bookmark(lines.offset, {"count": count})
            chunk_start = lines.offset
        items = list(values_in(value, path)) or [None]  # None is reported as failed
        yield from convert_each(items, source, convert, count)
        count += len(items)
        if lines.unterminated:
            break
    else:
        yield from lines.bookmark(lines.offset, {"count": count})
        if lines.unterminated:
            yield Notice("note", "the last line is unfinished, and was left out")
    yield from lines.notices()


def convert_each(
    items: Iterable[Any], source: Source, convert: Convert, before: int = 0
) -> Iterator[Finding]:
    """One bad conversation does not fail the others."""
    for number, item in enumerate(items, before + 1):
        try:
            if not isinstance(item, dict | list):
                raise UnreadableError("it is not an object")
            found = convert(item, source)
        except UnreadableError as error:
            if isinstance(error, ExpansionError):
                raise
            found = Notice("failed", f"conversation {number}: {error}")
        except (AttributeError, LookupError, TypeError, ValueError):
            found = Notice("failed", f"conversation {number}: it has an unexpected shape")
        if isinstance(found, Conversation) and not (found.messages or found.exported):
            source.unknown.add_empty(_below_the_top(item))
            found = EMPTY
        yield found


def _below_the_top(item: Record | list[Any]) -> list[Any]:
    """An empty conversation may well have a title and a summary."""
    values = item.values() if isinstance(item, dict) else item
    return [value for value in values if isinstance(value, dict | list)]
