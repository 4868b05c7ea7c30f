"""Put an episode's description together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from episodestore.text.describing import asking, outcome
from episodestore.text.describing.asking import LONGEST_TOPIC
from episodestore.text.describing.keywords import Weights, name_topic, top_keywords, weigh_terms
from episodestore.text.describing.mentions import find_mentions
from episodestore.text.describing.prose import (
    DescribedTurn,
    Sentence,
    read_sentences,
    sentences_of,
    shorten,
    without_folders,
)
from episodestore.text.describing.sentiment import Sentiment, judge_mood
from episodestore.text.describing.summary import (
    LONGEST_SENTENCE,
    as_sentences,
    choose_sentences,
    write_summary,
)

MOST_TURNS = 200
LONGEST_REQUEST, LONGEST_OUTCOME, LONGEST_STEP = 220, 270, 70
BANTER_REPLIES, BANTER_CHARACTERS = 3, 300
NO_TEXT = "(no text)"


@dataclass(frozen=True)
class Description:
    topic: str
    summary: str
    keywords: tuple[str, ...]
    mentions: tuple[str, ...]
    sentiment: Sentiment
    sentiment_score: float


class Task(NamedTuple):
    """What an assistant was asked and how that ended, in the episode's own words. Any may be ""."""

    name: str
    request: str
    outcome: str
    last_step: str  # the tool call at which the work broke off, or is still going on

    @property
    def summary(self) -> str:
        step = self.last_step and f"Last step: {self.last_step}"
        return shorten(" ".join(filter(None, (self.request, self.outcome, step))), 490)


class _Reading(NamedTuple):
    turns: Sequence[DescribedTurn]
    sentences: list[Sentence]
    mentions: tuple[str, ...]
    weights: Weights


def describe(turns: Sequence[DescribedTurn]) -> Description:
    """Any turns will do, or none: the topic and the summary are never empty."""
    sentiment, score = judge_mood(turns[-MOST_TURNS:])
    turns, sentences, mentions, weights = reading = _read(turns)
    if task := _task_in(reading):
        topic, summary = task.name, task.summary
    else:
        chosen = choose_sentences(sentences, weights)
        topic, summary = name_topic(chosen, weights), write_summary(chosen, _has_peers(turns))
    summary = summary or _first_words(sentences, turns)
    topic = shorten(topic or ", ".join(mentions[:2]) or summary, LONGEST_TOPIC)
    return Description(topic, summary, top_keywords(weights), mentions, sentiment, score)


def describe_roughly(turns: Sequence[DescribedTurn]) -> Description:
    """The opening words, which cost next to nothing, to stand in until there is time for more."""
    said = (turn.content for turn in sorted(turns, key=lambda turn: turn.role != "user"))
    openings = (shorten(text[: 2 * LONGEST_SENTENCE], LONGEST_SENTENCE) for text in said)
    summary = next(filter(None, openings), NO_TEXT)
    return Description(shorten(summary, LONGEST_TOPIC), summary, (), (), "neutral", 0.0)


def task_of(turns: Sequence[DescribedTurn]) -> Task | None:
    """An episode's request and outcome. Banter and talk among people have none."""
    return _task_in(_read(turns))


def _read(turns: Sequence[DescribedTurn]) -> _Reading:
    if len(turns) > MOST_TURNS:
        turns = [*turns[: MOST_TURNS // 2], *turns[-MOST_TURNS // 2 :]]
    # Instructions, tools and an agent's narration speak for an episode only when nobody else does.
    spoken = [turn for turn in turns if turn.role in ("user", "assistant")]
    if _has_work(turns):
        reports = set(map(id, outcome.reports_in(turns)))
        spoken = [turn for turn in spoken if turn.role == "user" or id(turn) in reports] or spoken
    sentences = read_sentences(spoken) or read_sentences(turns)
    mentions = find_mentions(turns, sentences)
    return _Reading(turns, sentences, mentions, weigh_terms(sentences, mentions))


def _task_in(reading: _Reading) -> Task | None:
    turns, sentences, _, weights = reading
    is_work = _has_work(turns)
    if not is_work and not _is_consultation(turns):
        return None
    start = asking.find_request(turns)
    opening = [] if start is None else sentences_of(turns[start], sentences)
    asked = asking.request_sentences(opening, weights)
    last_step = ""
    if is_work:
        ended = outcome.outcome_of_work(turns[start:])
        name = _name_work([sentence.text for sentence in asked], ended)
        if turns[-1].role == "tool":
            last_step = shorten(turns[-1].content.partition("\n")[0], LONGEST_STEP)
    else:
        ended = outcome.answer_in(turns[start:], sentences, weights)
        telling = [each for each in asked if asking.has_subject(each.text)]
        if telling:
            name = asking.name_question(telling, weights)
        else:
            name = name_topic(choose_sentences(sentences, weights), weights)
    request = as_sentences([without_folders(each.text) for each in asked], LONGEST_REQUEST)
    return Task(name, request, as_sentences(ended, LONGEST_OUTCOME), last_step)


def _name_work(asked: Sequence[str], ended: Sequence[str]) -> str:
    """By the request, unless that is as bare as "/review 158" and the report says more."""
    names = [asking.name_task(text) for text in (*asked, *ended[:1])]
    telling = (name for name in names if len(name.split()) > 2 and asking.has_subject(name))
    return next(telling, "".join(names[:1]))


def _has_work(turns: Sequence[DescribedTurn]) -> bool:
    return any(turn.role == "tool" for turn in turns)


def _is_consultation(turns: Sequence[DescribedTurn]) -> bool:
    """One person asks and an assistant answers. In banter, no one question stands for the rest."""
    replies = [len(turn.content) for turn in turns if turn.role == "assistant"]
    is_banter = len(replies) >= BANTER_REPLIES and max(replies) < BANTER_CHARACTERS
    return bool(replies) and not is_banter and not _has_peers(turns)


def _has_peers(turns: Sequence[DescribedTurn]) -> bool:
    return len({turn.name for turn in turns if turn.role == "user"}) > 1


def _first_words(sentences: Sequence[Sentence], turns: Sequence[DescribedTurn]) -> str:
    """For an episode of nothing but small talk, emoji or code."""
    if said := " ".join(sentence.text for sentence in sentences[:2]).strip():
        return shorten(said, LONGEST_SENTENCE)
    for turn in sorted(turns, key=lambda turn: turn.role not in ("user", "assistant")):
        for line in turn.content[:1000].splitlines():
            if line.strip() and not line.startswith("```"):
                return shorten(line.strip(), LONGEST_TOPIC)
    return NO_TEXT
