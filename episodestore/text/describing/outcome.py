"""Find how a request ended: in an assistant's answer, or in an agent's reports on its work."""

import re
from collections.abc import Sequence
from itertools import islice

from episodestore.text.describing.keywords import Weights
from episodestore.text.describing.prose import (
    SCANNED_CHARACTERS,
    DescribedTurn,
    Sentence,
    prose_lines,
    sentences_of,
    shorten,
    split_sentences,
    without_fenced,
    without_folders,
)
from episodestore.text.describing.summary import is_small_talk, without_preamble
from episodestore.text.requests import subject_stems

ENOUGH_CHARACTERS = 90
MOST_LINES = 14
LAST_CHARACTERS = 800
FEWEST_ITEMS, MOST_ITEMS = 3, 6
LONGEST_LIST, LONGEST_CODE = 180, 80

NARRATION = re.compile(
    r"(?:(?:now|next|first|then|so|but|and),? )*(?:let me|let's|i'll|i will|i'm going to|i need to"
    r"|i (?:now |can )?(?:see|understand|have (?:a|the|all|enough))\b|now\b|would you|want me to"
    r"|here(?:'s| is| are) (?:a |the |my |what)(?!.*: \w)|this is a (?:great|good)|good (?:point"
    r"|catch|question|idea|call)|great (?:question|observation)"
    r"|you(?:'re| are) (?:\w+ )?right\W*$)",
    re.IGNORECASE,
)
# Says that the work is over, and not what it was.
VERDICT = re.compile(
    r"(?:(?:all|the|and|is|are|has|have|been|now|no|\d+|i|i've|done|complete\w*|implement\w+|fully"
    r"|changes?|made|fix\w*|plan|tests?|pass\w*|lint\w*|clean|issues?|bug|found|everything|checks"
    r"|success\w*|verified|0|compiles|summary|of|green|unit|integration|builds?|work\w*|with|ci)\b\W*)+$",
    re.IGNORECASE,
)
# Praise and disclaimers, with which an assistant warms up.
PRAISE = re.compile(
    r"\b(?:is|are|'s|be|sounds?(?: like)?|what) (?:an? |such an? )?(?:great|fantastic|wonderful"
    r"|excellent|fascinating|crucial|essential|exciting|amazing|challeng\w+|daunting)"
    r"|\bi(?:'m|'d be| am| would be) (?:happy|glad|excited)|\bcan help\b"
    r"|\blanguage model\b",
    re.IGNORECASE,
)
# A heading that only labels a part, unlike "## Review: the cache is never emptied".
LABEL = re.compile(r"^#{1,6} (?!.*(?:: | [-–—] )).*|^\*\*[\w ]+:?\*\*:? *$", re.MULTILINE)
BEFORE_BLOCK = re.compile(r":\**(?=\s{1,4}(?:```|\|))")
CONCLUSION = re.compile(
    r"\n((?:Overall|Ultimately|In (?:summary|conclusion|short)|Considering|Based on|Given)\b"
    r"[^\n]{20,300}?[.!])(?= |$|\n)"
)
CODE = re.compile(r"```\w*\n[^\w`]*(\w.*)")
# Begins with the line break, to which the engine can skip ahead.
ITEM = re.compile(
    r"\n(?:(\d{1,2})[.)]|[*•-]) +(?:\*\*([^*\n]{2,70})\*\*|([^:\n]{2,70}?)(?::| - |\. |$))",
    re.MULTILINE,
)
ITEM_MARKUP = re.compile('[*`"]|[ .:]+$')


def reports_in(turns: Sequence[DescribedTurn]) -> list[DescribedTurn]:
    """The turns with which an agent handed the word back. Its others tell what it does next."""
    following = [*(turn.role for turn in turns[1:]), "user"]
    pairs = zip(turns, following, strict=False)
    return [turn for turn, role in pairs if turn.role == "assistant" and role == "user"]


def outcome_of_work(turns: Sequence[DescribedTurn]) -> list[str]:
    """What the first report says, and the last. Work that broke off has its latest finding."""
    reports = reports_in(turns)
    first = next(((turn, said) for turn in reports if (said := _findings(turn))), None)
    if first:
        turn, said = first
        ending = [] if turn is reports[-1] else _findings(reports[-1])
        news = [each for each in ending if each not in said and len(each.split()) > 4]
        return said + [f"Later: {each}" for each in news[:1]]
    if reports and (said := _verdict(reports[-1])):
        return said
    remarks = [turn for turn in turns if turn.role == "assistant"][-4:]
    return next(filter(None, map(_findings, reversed(remarks))), [])[:1]


def answer_in(
    turns: Sequence[DescribedTurn], read: Sequence[Sentence], weights: Weights
) -> list[str]:
    """What a chat's reply concludes, or else its most telling sentence and its list's heads."""
    for reply in [turn for turn in turns if turn.role == "assistant"][:3]:
        listed = _list_heads(reply.content)
        if conclusion := CONCLUSION.search(reply.content[-LAST_CHARACTERS:]):
            return [*[listed] * bool(listed), conclusion[1].replace("**", "")]
        merits = {}
        for index, sentence in enumerate(sentences_of(reply, read)):
            text = without_preamble(sentence.text)
            is_plain = text[-1:] in ".?!。？！" and not PRAISE.search(text)
            if listed and (not is_plain or index > 1 or text[-1] == "!" or _is_item(text, listed)):
                continue
            if sentence.terms and not is_small_talk(text) and not NARRATION.match(text):
                merit = sum(weights.get(term, 0.5) for term in set(sentence.terms))
                merit /= max(sentence.length, 8) ** 0.5 * (1 + index / 5)
                merits[text] = merit * (1 if is_plain else 0.3)
        best = sorted(merits, key=merits.__getitem__, reverse=True)[:1]
        if not listed and (not best or best[0].endswith(":")):  # it only leads in to code
            code = CODE.search(reply.content, 0, SCANNED_CHARACTERS)
            best = [" ".join([*best, shorten(code[1], LONGEST_CODE)])] if code else best
        if said := best + [listed] * bool(listed):
            return said
    return []


def _findings(report: DescribedTurn) -> list[str]:
    """A report's first sentences that say something."""
    found: list[str] = []
    lead_in = ""
    for text in _sentences_of(report):
        words = text.split()
        is_heading = len(words) < 4 and not text.endswith((".", "!")) and not lead_in
        is_fragment = text.startswith(("is ", "are "))  # it went on from code or markup
        if is_heading or is_fragment or VERDICT.match(text) or not subject_stems(text):
            continue
        if text.endswith(":"):
            lead_in = lead_in or text
            continue
        found.append(f"{lead_in} {text}".strip())
        lead_in = ""
        if len(found) == 2 or sum(map(len, found)) >= ENOUGH_CHARACTERS:
            break
    return found or ([lead_in] if lead_in else [])


def _verdict(report: DescribedTurn) -> list[str]:
    return sorted(_sentences_of(report)[:2], key=len)[-1:]


def _sentences_of(report: DescribedTurn) -> list[str]:
    content = BEFORE_BLOCK.sub(".", LABEL.sub("", report.content[:SCANNED_CHARACTERS]))
    lines = (without_folders(line[:800]) for line in islice(prose_lines(content), MOST_LINES))
    texts = (without_preamble(text) for line in lines for text in split_sentences(line))
    plain = (text.lstrip("✅✓❌⚠️-= ") for text in islice(texts, 2 * MOST_LINES))
    return [t for t in plain if t and not NARRATION.match(t) and not is_small_talk(t)]


def _is_item(sentence: str, heads: str) -> bool:
    return ": " in sentence or sentence[:20] in heads


def _list_heads(reply: str) -> str:
    items = ITEM.findall("\n" + without_fenced(reply[:SCANNED_CHARACTERS], ""))
    numbered = [item for item in items if item[0]]
    chosen = numbered if len(numbered) >= FEWEST_ITEMS else items
    heads = dict.fromkeys(ITEM_MARKUP.sub("", bold or plain) for _, bold, plain in chosen)
    heads.pop("", None)
    if len(heads) < FEWEST_ITEMS:
        return ""
    return shorten("; ".join(islice(heads, MOST_ITEMS)), LONGEST_LIST)
