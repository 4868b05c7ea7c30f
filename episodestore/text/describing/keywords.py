"""Weigh an episode's words, and name its topic with the weightiest phrase."""

import re
from collections.abc import Iterator, Mapping, Sequence

from episodestore.text.describing.prose import WORD, Sentence
from episodestore.text.words import stem, word_set

MOST_KEYWORDS = 8
MOST_TOPIC_WORDS = 6
# A phrase may run across these, but neither starts nor ends with one.
LINKS = word_set("a an the of for to in on with from and my our your at into vs between about new")
NOT_NOUNS = ("ed", "ally", "tly", "ely")
LINK_WEIGHT = -0.8
CLAUSE_BREAK = re.compile(r"[,;:]\s|[()\"“”—–，、；：]|\s[-&]+\s|\w+://\S+")

Weights = Mapping[str, float]


def weigh_terms(sentences: Sequence[Sentence], mentions: Sequence[str]) -> dict[str, float]:
    """A word counts for more when it recurs, comes early, is a user's, or names something."""
    counts: dict[str, float] = {}
    for index, sentence in enumerate(sentences):
        worth = (1 if sentence.turn.role == "user" else 0.6) * (1 + 1 / (1 + index / 2))
        for term in sentence.terms:
            counts[term] = counts.get(term, 0) + worth
    for name in {each.turn.name for each in sentences if each.turn.role == "user"}:
        for word in WORD.findall((name or "")[:80].lower()):
            for end in range(min(3, len(word)), len(word) + 1):  # Mel is Melanie
                counts.pop(word[:end], None)
    named = set(" ".join(mentions).lower().split())
    return {
        term: count**0.7 * (1.3 if term in named else 1) * (0.5 if term.endswith(NOT_NOUNS) else 1)
        for term, count in counts.items()
    }


def top_keywords(weights: Weights) -> tuple[str, ...]:
    keywords: dict[str, str] = {}
    for term in sorted(weights, key=weights.__getitem__, reverse=True):
        keywords.setdefault(stem(term), term)
        if len(keywords) == MOST_KEYWORDS:
            break
    return tuple(keywords.values())


def name_topic(sentences: Sequence[Sentence], weights: Weights) -> str:
    """The best phrase of these sentences, and the next best too if the first is a single word."""
    phrases = [
        # Dividing by length favours a phrase of key words over a longer one of lesser words.
        (score / len(words) ** 0.4 * (1 if each.turn.role == "user" else 0.6), words, each)
        for each in sentences
        for score, words in _phrases(each.text, weights)
    ]
    if not phrases:
        return ""
    (_, best, sentence), *others = sorted(phrases, key=lambda phrase: -phrase[0])
    # "Are ponds sentient" reads better whole than with a word or two pared off.
    whole = sentence.text.rstrip(".?!:")
    spare_words = len(whole.split()) - len(best)
    if 0 < spare_words <= (2 if len(best) == 1 else 1) and not CLAUSE_BREAK.search(whole):
        return whole
    topic = " ".join(best)
    if len(best) == 1:
        for _, words, _ in others:
            other = " ".join(words)
            if len(words) <= 4 and not topic.lower().startswith(other.lower()):
                return other if topic.lower() in other.lower() else f"{topic}, {other}"
    return topic


def _phrases(text: str, weights: Weights) -> Iterator[tuple[float, list[str]]]:
    """For each run of weighty words and links, its best stretch."""
    for clause in CLAUSE_BREAK.split(text):
        run: list[tuple[str, float]] = []
        for word in [*WORD.findall(clause), ""]:
            term = word.lower()
            weight = weights.get(term.removesuffix("'s"), 0)
            if weight or (run and (term in LINKS or term.isdigit())):
                run.append((word, weight))
            elif run:
                while len(run) > 1 and run[-1][0].endswith(NOT_NOUNS):
                    run.pop()
                yield _best_stretch(run)
                run = []


def _best_stretch(run: Sequence[tuple[str, float]]) -> tuple[float, list[str]]:
    best, bounds = 0.0, (0, 1)
    for start, (_, first) in enumerate(run):
        if not first:
            continue
        # Starting or stopping in mid-compound ("Cross" of "Kings Cross") reads badly.
        score = -0.5 * first if start and run[start - 1][1] else 0
        said = set()
        for end, (word, weight) in enumerate(run[start : start + MOST_TOPIC_WORDS], start + 1):
            if weight and word in said:
                break
            said.add(word)
            score += weight or LINK_WEIGHT
            whole = score - (run[end][1] if end < len(run) else 0)
            if weight and whole > best:
                best, bounds = whole, (start, end)
    return best, [word for word, _ in run[slice(*bounds)]]
