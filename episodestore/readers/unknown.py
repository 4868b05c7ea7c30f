"""The net under all readers: formats change without notice, and the user has to find out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from episodestore.readers.interface import Notice
from episodestore.readers.values import Record

EMPTY = Notice("skipped", "a conversation with no messages")

# Four words in a row, or as much in a script that has no spaces. Ids, paths and states are not.
_PROSE = re.compile(
    r"(?:[^\W\d_][,.:;!?]? [\w'’-]{1,30}[,.:;!?]? [\w'’-]{1,30}[,.:;!?]? [^\W\d_])"
    r"|[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{6}"
)
_PROSE_WITHIN = 2_000
_KIND = re.compile(r"[\w$./:-]{1,60}", re.ASCII)
_KINDS_NAMED = 5


def holds_prose(value: object) -> bool:
    """Whether there is something like a sentence anywhere in a JSON value."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and _PROSE.search(value, 0, _PROSE_WITHIN):
            return True
    return False


class Unknown:
    """What the reader of one file left out without knowing what it was."""

    def __init__(self) -> None:
        self._kinds: Counter[str] = Counter()
        self._missed_words = False

    def add(self, kind: object, record: object) -> None:
        """A record or block of a kind that the reader neither keeps nor drops on purpose."""
        if holds_prose(record):
            # A notice never quotes the conversation, so a kind has to look like a name.
            self._kinds[str(kind) if kind and _KIND.fullmatch(str(kind)) else "unnamed"] += 1

    def add_others(
        self, records: Iterable[Record], known: Sequence[object], key: str = "type"
    ) -> None:
        """Those of these records whose kind is not among the known ones."""
        for record in records:
            if record.get(key) not in known:
                self.add(record.get(key), record)

    def add_empty(self, content: object) -> None:
        """What a conversation held, when no message came of it."""
        self._missed_words = self._missed_words or holds_prose(content)

    def notices(self, format: str, found_nothing: bool) -> list[Notice]:
        kinds = [f"{kind} ({count})" for kind, count in self._kinds.most_common(_KINDS_NAMED)]
        listed = ", ".join(kinds + ["and others"] * (len(self._kinds) > _KINDS_NAMED))
        notices = []
        if found_nothing and (kinds or self._missed_words):
            cause = f"it looks like {format} and holds text, but no message could be read"
            notices.append(Notice("failed", f"{cause}; the format may have changed"))
        if kinds:
            reason = f"text was left out, in kinds of record unknown to the {format} reader"
            notices.append(Notice("note", f"{reason}: {listed}"))
        return notices
