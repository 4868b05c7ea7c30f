"""Walk a JSON document of any size, holding one value of it at a time."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import IO, Any

from episodestore.errors import UnreadableError
from episodestore.readers import limits
from episodestore.readers.values import mend_surrogates

# A step of a path that stands for every item of an array.
EACH = "*"

_Events = Iterator[tuple[str, Any]]
_OUTLINE_EVENTS = 5_000
_BLOCK = limits.MB
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


class BrokenJsonError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("its JSON is malformed or cut short")


class _Feed:
    """Gives the parser clean UTF-8, and stops it before one value fills the memory."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.in_value = 0

    def read(self, size: int) -> bytes:
        pieces: list[str] = []
        # A block must not end inside an escape, or a sound pair would look like two halves.
        while piece := self._stream.read(min(size, 1024) if pieces else size):
            pieces.append(piece)
            self.in_value += len(piece)
            if self.in_value > limits.UNIT_BYTES:
                raise limits.too_large("one conversation", limits.UNIT_BYTES)
            if "\\" not in piece[-_LONGEST_ESCAPE:]:
                break
        return mend_surrogates("".join(pieces)).encode()


def _events(feed: _Feed) -> _Events:
    import ijson

    # `ijson.items` keeps a path for every level, which takes gigabytes on deeply nested input.
    try:
        yield from ijson.basic_parse(feed, buf_size=_BLOCK)
    except (ijson.JSONError, ValueError, ArithmeticError, SystemError):
        raise BrokenJsonError from None  # the parser's own message quotes the text


def _build(events: _Events, into: list[Any]) -> bool:
    """Append the next value as it grows. False if the array around it ended instead."""
    parents: list[Any] = []
    container: Any = into
    key = None
    for event, value in events:
        if event == "map_key":
            key = value
            continue
        if event == "end_map" or event == "end_array":
            if not parents:
                return False
            container = parents.pop()
        else:
            opens = event == "start_map" or event == "start_array"
            if opens:
                value = {} if event == "start_map" else []
            elif type(value) is Decimal:
                value = float(value)
            if type(container) is dict:
                container[key] = value
            else:
                container.append(value)
            if opens:
                parents.append(container)
                container = value
                if len(parents) > limits.JSON_DEPTH:
                    raise UnreadableError(f"its JSON is nested over {limits.JSON_DEPTH} deep")
        if not parents:
            return True
    return False


def outline(stream: IO[str]) -> Any:
    """The beginning of the document, as a value with the rest left out."""
    built: list[Any] = []
    with suppress(BrokenJsonError):
        _build(islice(_events(_Feed(stream)), _OUTLINE_EVENTS), built)
    return built[0] if built else None


def stream_values(stream: IO[str], path: tuple[str, ...]) -> Iterator[Any]:
    """The values at a path of keys and `EACH`."""
    feed = _Feed(stream)
    events = _events(feed)
    here: list[str] = []
    wanted = list(path)
    while True:
        feed.in_value = 0
        if here == wanted:
            built: list[Any] = []
            if _build(events, built):
                yield built.pop()
                if not here:
                    break
                if here[-1] != EACH:
                    here[-1] = ""
                continue
            event, value = "end_array", None
        else:
            event, value = next(events, ("end", None))
        if event == "map_key":
            here[-1] = "" if value == EACH else str(value)
        elif event in ("start_map", "start_array"):
            here.append(EACH if event == "start_array" else "")
        elif event in ("end_map", "end_array") and here:
            here.pop()
        if not here:
            break
    next(events, None)  # raises if anything follows the document


def values_in(value: Any, path: tuple[str, ...]) -> Iterator[Any]:
    """As `stream_values`, for a value that is already in memory."""
    if not path:
        yield value
    elif path[0] == EACH and isinstance(value, list):
        for item in value:
            yield from values_in(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from values_in(value[path[0]], path[1:])
