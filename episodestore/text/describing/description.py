"""Put an episode's description together."""

from collections.abc import Sequence
from dataclasses import dataclass

from episodestore.text.describing.keywords import name_topic, top_keywords, weigh_terms
from episodestore.text.describing.mentions import find_mentions
from episodestore.text.describing.prose import DescribedTurn, Sentence, read_sentences, shorten
from episodestore.text.describing.sentiment import Sentiment, judge_mood
from episodestore.text.describing.summary import LONGEST_SENTENCE, choose_sentences, write_summary

MOST_TURNS = 200
LONGEST_TOPIC = 60
NO_TEXT = "(no text)"


@dataclass(frozen=True)
class Description:
    topic: str
    summary: str
    keywords: tuple[str, ...]
    mentions: tuple[str, ...]
    sentiment: Sentiment
    sentiment_score: float


def describe(turns: Sequence[DescribedTurn]) -> Description:
    """Any turns will do, or none: the topic and the summary are never empty."""
    sentiment, score = judge_mood(turns[-MOST_TURNS:])
    turns = turns[:MOST_TURNS]
    # Instructions and tools' traces speak for an episode only when nobody else does.
    spoken = [turn for turn in turns if turn.role in ("user", "assistant")]
    sentences = read_sentences(spoken) or read_sentences(turns)
    mentions = find_mentions(turns, sentences)
    weights = weigh_terms(sentences, mentions)
    chosen = choose_sentences(sentences, weights)
    several_people = len({turn.name for turn in spoken if turn.role == "user"}) > 1
    summary = write_summary(chosen, several_people) or _first_words(sentences, spoken or turns)
    topic = name_topic(chosen, weights) or ", ".join(mentions[:2]) or summary
    keywords = top_keywords(weights)
    return Description(shorten(topic, LONGEST_TOPIC), summary, keywords, mentions, sentiment, score)


def _first_words(sentences: Sequence[Sentence], turns: Sequence[DescribedTurn]) -> str:
    """For an episode of nothing but small talk, emoji or code."""
    if said := " ".join(sentence.text for sentence in sentences[:2]).strip():
        return shorten(said, LONGEST_SENTENCE)
    for turn in turns:
        for line in turn.content[:1000].splitlines():
            if line.strip() and not line.startswith("```"):
                return shorten(line.strip(), LONGEST_TOPIC)
    return NO_TEXT
