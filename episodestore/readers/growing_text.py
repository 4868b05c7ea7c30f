"""Reading a long text file from the last turn that was seen, when more has been appended."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Protocol

from episodestore.basics.conversations import Conversation
from episodestore.readers import decoding, limits
from episodestore.readers.interface import Finding
from episodestore.readers.lines import Lines
from episodestore.readers.source import Reader, Source, normal_lines
from episodestore.readers.values import Record, list_of, record_of

# The first few turns do not tell one conversation from another that opens alike.
_FEWEST_SETTLED = 4
_MOST_EXAMPLES = 500


class GrowingReader(Reader, Protocol):
    def resumes(self, source: Source) -> bool:
        """Whether what follows the bookmark can be read without what lies before it."""


def bookmark_name(format: str) -> str:
    """Unlike a log's bookmark, this one holds only if its reader agrees to the new lines."""
    return f"growing {format}"


class GrowingText:
    """A text's lines. From a bookmark on, they follow a few earlier lines that show the layout.

    The bookmark says only where those examples are, and so holds no names and no words.
    """

    def __init__(self, source: Source, format: str) -> None:
        self._source, self._format = source, format
        saved = source.bookmark.state if source.bookmark else {}
        self.state = record_of(saved.get("reader"))
        self._offsets: list[int] = []
        self._start: int = saved.get("offset", 0)
        self._data = b""
        self.lines: list[str] = []
        # The number of the first line that is no example.
        self.first = 0
        if source.is_live and source.encoding == decoding.UTF_8:
            self._read_bytes()
        else:
            self.lines = source.text().split("\n")

    def _read_bytes(self) -> None:
        with self._source.open() as stream:
            for offset in list_of(self.state.get("examples")):
                stream.seek(offset)
                self._offsets.append(offset)
                self.lines.append(decoding.decode(stream.readline()).rstrip("\r\n"))
            stream.seek(self._start)
            self._data = stream.read(limits.UNIT_BYTES + 1)
        if len(self._data) > limits.UNIT_BYTES:
            raise limits.too_large("the text", limits.UNIT_BYTES)
        self.first = len(self.lines)
        self.lines += normal_lines(decoding.decode(self._data)).rstrip("\x1a\x00").split("\n")
        sizes = map(len, self._data.splitlines(keepends=True))
        self._offsets += accumulate(sizes, initial=self._start)

    def goes_on_in_utf_8(self) -> bool:
        """Other bytes call for the encoding to be detected again."""
        unreadable = decoding.decode(self._data).count("\ufffd")
        return bool(self._data) and unreadable == self._data.count("\ufffd".encode())

    def parts(
        self, whole: Conversation, settled: int, line: int, examples: Iterable[int], **state: object
    ) -> Iterator[Finding]:
        """The conversation, with a bookmark at the line where its `settled` messages end."""
        whole = replace(whole, continues=bool(self._start))
        shown = sorted({number for number in examples if number < line})
        offset = self._offsets[line] if self._offsets else 0
        # The head decides which reader a file gets, so it has to lie before the bookmark.
        is_long = offset >= len(self._source.first_bytes) and settled >= _FEWEST_SETTLED
        if not (is_long or (self._start and settled)) or len(shown) > _MOST_EXAMPLES:
            yield whole
            return
        saved: Record = {"examples": [self._offsets[number] for number in shown]}
        yield replace(whole, messages=whole.messages[:settled])
        yield from Lines(self._source, bookmark_name(self._format)).bookmark(offset, saved | state)
        if rest := whole.messages[settled:]:
            yield replace(whole, messages=rest, continues=True)
