"""A place in the feed, and the text that a consumer keeps for it."""

import re
from dataclasses import dataclass
from typing import Self

from episodestore.basics import arguments

CURSOR = re.compile(r"([0-9a-f]{12})-(\d{1,18})-([0-9a-f]{1,8})(?:-([0-9a-f]{1,15}))?")


@dataclass(frozen=True)
class Cursor:
    # Stands for the file and for whose changes they are.
    feed_id: str
    # The last entry that is behind the consumer. It is 0 before the first.
    number: int
    stamp: int
    # During the opening list of present episodes, the key of the last one handed out.
    listed_key: int | None = None

    @classmethod
    def parse(cls, text: object) -> Self:
        if not isinstance(text, str) or not (found := CURSOR.fullmatch(text)):
            raise arguments.wrong("after", "the cursor of a change", text)
        feed_id, number, stamp, key = found.groups()
        return cls(feed_id, int(number), int(stamp, 16), None if key is None else int(key, 16))

    def __str__(self) -> str:
        listed = "" if self.listed_key is None else f"-{self.listed_key:x}"
        return f"{self.feed_id}-{self.number}-{self.stamp:x}{listed}"
