"""Name a group by the words that are common in it and rare outside it."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from episodestore.storage.topics import Member
from episodestore.text.describing.prose import WORD, shorten
from episodestore.text.words import EMPTY_WORDS, stem

MOST_KEYWORDS = 8
LABEL_WORDS = 3
LONGEST_LABEL = 60
MOST_TITLES_READ = 300


class Namer:
    def __init__(self, everyone: Collection[Member]) -> None:
        self._total = len(everyone)
        self._everywhere = Counter(word for member in everyone for word in member.keywords)

    def name(self, members: Sequence[Member]) -> tuple[str, tuple[str, ...]]:
        """A label, and keywords with the most telling first."""
        keywords = self._keywords(members)
        titles = [member.topic for member in members]
        commonest, count = Counter(titles).most_common(1)[0]
        # Most share a topic when their caller gave it. A whole sentence is small talk.
        if not keywords or (count > len(titles) / 2 and not commonest.endswith((".", "!", "?"))):
            return commonest, keywords
        return shorten(_label(keywords, titles[:MOST_TITLES_READ]), LONGEST_LABEL), keywords

    def _keywords(self, members: Sequence[Member]) -> tuple[str, ...]:
        counts = Counter(word for member in members for word in member.keywords)

        def weight(word: str) -> float:
            return counts[word] * math.log(1 + self._total / self._everywhere[word])

        by_stem: dict[str, str] = {}
        # A word that several episodes share beats any that is one episode's own.
        for word in sorted(counts, key=lambda word: (counts[word] == 1, -weight(word))):
            by_stem.setdefault(stem(word), word)
        return tuple(by_stem.values())[:MOST_KEYWORDS]


def _label(keywords: Sequence[str], titles: Sequence[str]) -> str:
    """The first keywords, each as the episodes' own topics write it: "Neo4j", "rate limiting"."""
    wordings = Counter(wording for title in titles for wording in _wordings(title))
    parts, said = [], set[str]()
    for keyword in keywords:
        if len(said) < LABEL_WORDS and stem(keyword) not in said:
            words = _usual_wording(keyword, wordings, said)
            parts.append(" ".join(words))
            said.update(map(stem, words))
    return ", ".join(parts)


def _wordings(title: str) -> Iterator[tuple[str, ...]]:
    """A title's words, and its pairs of neighbouring words."""
    for phrase in title.split(","):
        words = WORD.findall(phrase)
        yield from ((word,) for word in words)
        yield from (p for p in pairwise(words) if EMPTY_WORDS.isdisjoint(map(str.lower, p)))


def _usual_wording(
    keyword: str, wordings: Counter[tuple[str, ...]], said: set[str]
) -> tuple[str, ...]:
    uses = Counter({w: n for w, n in wordings.items() if keyword in map(str.lower, w)})
    alone = Counter({words: uses.pop(words) for words in list(uses) if len(words) == 1})
    for words, count in uses.most_common(1):
        if count >= max(2, alone.total() / 2) and said.isdisjoint(map(stem, words)):
            return words
    return alone.most_common(1)[0][0] if alone else (keyword,)
