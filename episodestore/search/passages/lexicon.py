"""Turn text into a record for each of its words, whatever the query."""

import re
import struct
import zlib
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from string import punctuation

from episodestore.embedding.word_vectors import WordVectors
from episodestore.storage import keyword_text
from episodestore.text.words import CALENDAR_WORDS, stem, word_set

NOT_A_WORD = re.compile(r"[^\w\u0300-\u036f\u0900-\u0dff+#]|_")
BREAK = "\0"  # the word that opens each text
SPACES = bytes(32 if chr(byte) in set(punctuation) - {"+", "#"} else byte for byte in range(256))
CAUSE_WORDS = word_set("because cause caused causes causing due reason problem issue bug fix")
TIME_WORDS = CALENDAR_WORDS | word_set("yesterday today ago last next recently")
# A word's row in the table of vectors, a checksum of its stem, and its kind.
RECORD = struct.Struct("=iii")
MOST_WORDS_KEPT = 100_000


class Kind(IntEnum):
    """What a word may be, whatever the query."""

    NUMBER = 0
    CAUSE = 1
    TIME = 2
    OTHER = 3
    BREAK = 4


class RecordsByWord(dict[str, bytes]):
    """A record for each part of each word met. Looking up is quicker than with `lru_cache`."""

    def __init__(self, vectors: WordVectors | None) -> None:
        self._vectors = vectors

    def __missing__(self, word: str) -> bytes:
        if len(self) >= MOST_WORDS_KEPT:
            self.clear()
        self[word] = records = b"".join(map(self._record_of, _parts_of(word)))
        return records

    def _record_of(self, part: str) -> bytes:
        place = self._vectors.place_of(part) if self._vectors else -1
        return RECORD.pack(place, checksum(part), _kind_of(part))


class Lexicon:
    def __init__(self, vectors: WordVectors | None) -> None:
        self.vectors = vectors
        self.by_word = RecordsByWord(vectors)

    def records_of(self, texts: Sequence[str]) -> bytes:
        """For each text, a break's and then those of its words."""
        return b"".join(map(self.by_word.__getitem__, _words_of(texts)))


lexicon_of = lru_cache(maxsize=2)(Lexicon)


def checksum(word: str) -> int:
    return zlib.crc32(stem(word).encode()) >> 1


def _words_of(texts: Sequence[str]) -> list[str]:
    """Translating bytes is several times quicker than any pattern."""
    plain = (
        text.replace(BREAK, " ")
        if text.isascii()
        else NOT_A_WORD.sub(" ", keyword_text.normalise(text))
        for text in texts
    )
    return f" {BREAK} ".join(["", *plain]).encode().translate(SPACES).decode().split()


def _parts_of(word: str) -> list[str]:
    """Those under which the keyword index finds it."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return [word.lower()]
    return re.findall(r"[^\s+#]+", keyword_text.indexable(word).lower())


def _kind_of(word: str) -> Kind:
    if word == BREAK:
        return Kind.BREAK
    if word[0].isdigit():
        return Kind.NUMBER
    return Kind.CAUSE if word in CAUSE_WORDS else Kind.TIME if word in TIME_WORDS else Kind.OTHER
