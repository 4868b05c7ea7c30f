"""Choose the sentence or two that say the most about an episode."""

import re
from collections.abc import Sequence

from episodestore.text.describing.keywords import Weights
from episodestore.text.describing.prose import Sentence, shorten
from episodestore.text.words import PLEASANTRIES

LONGEST_SENTENCE = 200
SHORTEST_PART = 40
LEADING_WORD = re.compile(
    r"(?:By the )?(\w+)(?: there| all| everyone| you| so much| a lot)?[,.!:—–-]+ +"
)
GREETING = re.compile(
    r"(?:hi|hello|hey|good (?:morning|afternoon|evening))\b(?:,? [\w']+){0,2}?[,.!]+ +", re.I
)
SMALL_TALK = re.compile(
    r"(?:hi|hello|hey|thanks?|you're welcome|(?:good|nice|great|glad) to|how (?:are|have) you"
    r"|long time|as an ai|i(?:'d be|'m| am) (?:happy|glad|sorry)|i apologi|let me know|feel free"
    r"|i hope|have a (?:good|great|nice)|congrat|is there anything else"
    r"|if you (?:have|need) any|here(?:'s| is) a summary)",
    re.I,
)
FILLERS = PLEASANTRIES | {
    "so",
    "also",
    "actually",
    "anyway",
    "way",
    "now",
    "however",
    "additionally",
}


def choose_sentences(sentences: Sequence[Sentence], weights: Weights) -> list[Sentence]:
    """The most telling sentence, and the one that adds most to it, in the order spoken."""
    merits = {}
    for index, sentence in enumerate(sentences):
        if sentence.terms:
            merits[index] = _merit(sentence, index)
    chosen: list[int] = []
    left = dict(weights)
    while merits and len(chosen) < 2:
        scores = {
            index: merit * sum(left.get(term, 0) for term in dict.fromkeys(sentences[index].terms))
            for index, merit in merits.items()
        }
        best = max(scores, key=scores.__getitem__)
        if chosen and (not scores[best] or is_small_talk(sentences[best].text)):
            break
        chosen.append(best)
        first = sentences[best]
        for term in first.terms:
            left[term] = weights.get(term, 0) / 3
        # What was asked and what was answered tell more than two sentences from one side.
        merits = {
            index: merit * (1 if sentences[index].turn.role == first.turn.role else 2)
            for index, merit in merits.items()
            if sentences[index].terms != first.terms
        }
    return [sentences[index] for index in sorted(chosen)]


def write_summary(chosen: Sequence[Sentence], with_names: bool) -> str:
    parts = []
    speaker = None
    for sentence in chosen:
        text = as_sentences([sentence.text], LONGEST_SENTENCE)
        if with_names and sentence.turn.name and sentence.turn.name != speaker:
            text = f"{shorten(sentence.turn.name, 40)}: {text}"
        speaker = sentence.turn.name
        parts.append(text)
    return " ".join(parts)


def as_sentences(texts: Sequence[str], most: int) -> str:
    """Joined, each with its full stop. The last keeps a share of the room, since it is the news."""
    parts = []
    for index, whole in enumerate(texts):
        reserved = min(most * 2 // 5, len(texts[-1])) if index < len(texts) - 1 else 0
        if most - reserved < SHORTEST_PART:
            continue
        text = shorten(without_preamble(whole), most - reserved).rstrip(":,")
        if text.count('"') == 1:  # the quotation ran over several sentences
            text = text.replace('"', "")
        if text[-1:].isalnum() or text.endswith(")"):
            text += "。" if "\u3040" <= text[-1] <= "\u9fff" else "."  # kana or a Han character
        parts.append(text)
        most -= len(text) + 1
    return " ".join(parts)


def _merit(sentence: Sentence, index: int) -> float:
    """What a sentence's words are multiplied by: brief, early and whole sentences are best."""
    merit: float = 1 / (max(sentence.length, 8) ** 0.5 * (1 + index / 10))
    if is_small_talk(sentence.text):
        merit *= 0.1
    if sentence.text[-1] not in ".?!。？！" and sentence.turn.role != "user":
        merit *= 0.5  # a heading, a list's item or its lead-in
    return merit


def is_small_talk(text: str) -> bool:
    return bool(SMALL_TALK.match(without_preamble(text)))


def without_preamble(text: str) -> str:
    rest = text[greeting.end() :] if (greeting := GREETING.match(text)) else text
    while (word := LEADING_WORD.match(rest)) and word[1].lower() in FILLERS:
        rest = rest[word.end() :]
    first_word = rest.partition(" ")[0].replace("'", "")
    if rest != text and first_word.isalpha() and first_word.islower():
        return rest[0].upper() + rest[1:]
    return rest or text
