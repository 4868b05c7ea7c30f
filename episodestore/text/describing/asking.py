"""Find what a user asked for, and name it in a few words."""

import re
from collections.abc import Sequence

from episodestore.text.describing.keywords import Weights, name_topic
from episodestore.text.describing.prose import (
    DescribedTurn,
    Sentence,
    read_sentences,
    shorten,
    without_folders,
)
from episodestore.text.describing.summary import is_small_talk, without_preamble
from episodestore.text.requests import is_routine, subject_stems

LONGEST_TOPIC = 60
LONGEST_TITLE = 80
ENOUGH_TERMS = 3  # a question with fewer leans on another sentence

ASKS = re.compile(
    r"\?|？|\b(?:(?:can|could|would) (?:you|we)|please|let's|help me|we (?:should|need)"
    r"|i(?: need| want|'d like| would like|'m (?:also )?(?:looking for|trying|wondering)))\b"
    r"|^(?:write|explain|give|make|create|list|tell|show|fix|add|how|what|why)\b",
    re.IGNORECASE,
)
POINTS_BACK = re.compile(r"\b(?:it|them|those|these|that's|that is)\b", re.IGNORECASE)
MANNERS = re.compile(
    r"(?:(?:ok(?:ay)?|yeah|yes|oh|ah|um+|gah|hm+|so|now|and|but|then|also|just|please|maybe|again"
    r"|(?:can|could|would|will) (?:you|we)(?: fix:)?|let's|lets|help me|i (?:think|guess|mean)"
    r"|(?:i|we)(?:'d| would| do)?(?: also)? (?:like|want|need)(?: you)? to|we should"
    r"|i(?:'m| am| was)(?: also)? (?:wondering|considering) if|do you (?:know|think)(?: if| of)?"
    r")[,:]? +)+",
    re.IGNORECASE,
)
CLAUSE_END = re.compile(
    r"[,;?] | [-–—] |\. | (?=but |because |so that |since |(?:can|could) (?:you|we) "
    r"|and (?:we|i|it|then|also|update|fix|add|give|tell) )"
)
ASIDE = re.compile(r" \([^()]*\)")
DANGLING = re.compile(
    r"(?: (?:a|an|the|of|for|to|in|on|at|with|from|and|or|is|are|that|if|when|we|i|this|by|as))+…$",
    re.IGNORECASE,
)


def find_request(turns: Sequence[DescribedTurn]) -> int | None:
    """Which turn it is: the user's first with a subject, or else the user's first."""
    users = [index for index, turn in enumerate(turns) if turn.role == "user"]
    return next((i for i in users if has_subject(turns[i].content)), users[0] if users else None)


def has_subject(text: str) -> bool:
    return not is_routine(text) and not (len(text) < 40 and is_small_talk(text))


def request_sentences(sentences: Sequence[Sentence], weights: Weights) -> list[Sentence]:
    """The sentence that asks, and if that says too little, the one that gives its subject."""
    if not (telling := [each for each in sentences if each.terms and not is_small_talk(each.text)]):
        return list(sentences[:1])
    if _opens_with_heading(telling[0].turn):
        return telling[:1]

    def merit(sentence: Sentence) -> float:
        weight = sum(weights.get(term, 0.5) for term in set(sentence.terms))
        lateness = 1 + telling.index(sentence) / 5
        is_question = sentence.text.endswith(("?", "？"))
        return float((1 + is_question) * weight / max(sentence.length, 8) ** 0.5 / lateness)

    asked = max([each for each in telling if ASKS.search(each.text)] or telling[:1], key=merit)
    others = [each for each in telling if each is not asked]
    if others and asked is not telling[0] and POINTS_BACK.search(asked.text, 0, 50):
        return [max(telling[: telling.index(asked)] or others, key=merit), asked]
    if not others or (len(asked.terms) >= ENOUGH_TERMS and not asked.text.endswith(":")):
        return [asked]
    return sorted([asked, max(others, key=merit)], key=telling.index)


def _opens_with_heading(turn: DescribedTurn) -> bool:
    """As a plan or a pasted review does, perhaps after a line that hands it over."""
    return bool(re.match(r"(?:.{0,60}:\s+)?#{1,3} \S", turn.content))


def name_question(asked: Sequence[Sentence], weights: Weights) -> str:
    """A chat is named by a phrase of its question. Stray words tell less than the question does."""
    direct = [each for each in asked if ASKS.search(each.text) and len(each.terms) > 1]
    name = name_topic(direct or asked, weights)
    is_stray = " " not in name or ", " in name
    return name_task(max(asked, key=lambda each: len(each.terms)).text) if is_stray else name


def name_task(sentence: str, most: int = LONGEST_TOPIC) -> str:
    """The sentence without its manners, or if that is too long, its first clause with a subject."""
    text = _bare(without_folders(" ".join(without_preamble(sentence).split())))
    if len(text) > most:
        clauses = [_bare(clause) for clause in CLAUSE_END.split(ASIDE.sub("", text))]
        text = next(filter(_stands_alone, clauses), text)
    text = DANGLING.sub("…", shorten(text, most))
    if text.count('"') == 1:
        text = text.replace('"', "")
    first_word = text.partition(" ")[0].rstrip(",")
    return text[0].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text


def stand_in_title(turns: Sequence[DescribedTurn]) -> str | None:
    """The opening of the first request, or of whatever else was said."""
    spoken = [turn for turn in turns if turn.role != "system"] or turns
    for turn in sorted(spoken, key=lambda turn: turn.role != "user"):
        for sentence in read_sentences([turn]):
            if has_subject(text := without_preamble(sentence.text)):
                fits = len(text) <= LONGEST_TITLE
                return " ".join(text.split()) if fits else name_task(text, LONGEST_TITLE)
    return next((shorten(turn.content, LONGEST_TITLE) for turn in spoken if turn.content), None)


def _stands_alone(clause: str) -> bool:
    is_condition = clause.lower().startswith(("if ", "when "))
    return not is_condition and len(clause.split()) > 2 and len(subject_stems(clause)) >= 2


def _bare(text: str) -> str:
    manners = MANNERS.match(text)
    rest = text[manners.end() :] if manners else text
    return re.sub(r"(?:,? (?:please|for me))?[\s.?!:]*$", "", rest) or text
