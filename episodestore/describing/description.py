"""Put an episode's description together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from episodestore.describing.turns import DescribedTurn
from episodestore.describing.words import EMPTY_WORDS


@dataclass(frozen=True)
class Description:
    topic: str
    summary: str
    keywords: tuple[str, ...]
    mentions: tuple[str, ...]
    sentiment: Literal["positive", "neutral", "negative"]
    sentiment_score: float


def describe(turns: Sequence[DescribedTurn]) -> Description:
    words = " ".join(turn.content[:400] for turn in turns[:8]).split()
    counts = Counter(word.strip(".,?!").lower() for word in words)
    keywords = tuple(word for word, _ in counts.most_common() if word and word not in EMPTY_WORDS)
    summary = " ".join(words[:30]) or "(no text)"
    return Description(
        ", ".join(keywords[:3]) or summary[:40], summary, keywords[:8], (), "neutral", 0
    )
