"""Find the things that an episode names: URLs, files, identifiers and proper names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from episodestore.text.describing.prose import DescribedTurn, Sentence
from episodestore.text.words import EMPTY_WORDS, word_set

MOST_MENTIONS = 20
MOST_CHARACTERS = 4000
CHARACTERS_A_TURN = 1200
CHARACTERS_A_TOOL_TURN = 200  # enough for what was run or opened, without its output
LONGEST_MENTION = 200

PUNCTUATION = "\"'`*()[]{}<>,;:!?“”‘’|-."
EXTENSIONS = """
    c cc cfg conf cpp cs css csv db docx env go h hpp html ini ipynb java jpg js json jsonl jsx kt
    lock log md pdf php png py rb rs scss sh sql svg swift toml ts tsx txt vue xlsx xml yaml yml zip
"""
TECHNICAL = re.compile(
    rf"""
    https?://[^\s<>"'`()\[\]]*[\w/]
    | (?<![\w./~-]) (?:
        [\w./~-]*\w\.(?:{"|".join(EXTENSIONS.split())})\b   # a file
        | (?:~|\.\.?)?(?:/[\w.-]*\w){{2,}}                  # a path from a root
    )
    | \b (?:
        _*[A-Za-z][A-Za-z\d]*(?:_+[A-Za-z\d]+)+_*           # snake_case
        | [A-Za-z][a-z\d]+[A-Z]\w*                          # camelCase
        | [A-Z][A-Za-z]*\d\w*                               # Neo4j, E0502
        | [A-Z]{{2,}}[a-z]{{2}}\w*                          # HTTPError
        | [A-Z]{{2,}}-\d+                                   # a ticket
        | C\+\+ | [CF]\#
    )
    """,
    re.VERBOSE | re.ASCII,
)
TOOL_NAME = re.compile(r"^[\w-]+(?=[ (:])")
BACKTICKED = re.compile(r"`([A-Za-z_][\w./-]{2,60})(?:\(\))?`")
CAPITAL = "[A-ZÀ-ÖØ-ÞА-Я]"
CAPITALISED = re.compile(
    rf"{CAPITAL}(?<![\w./-].)\w{{1,30}}"
    rf"(?:(?: |-| of |'s ){CAPITAL}\w{{1,30}}){{0,3}}\b(?![./]\w|-\d)"
)
NOT_NAMES = EMPTY_WORDS | word_set("ai mr mrs ms dr don didn doesn isn")


def find_mentions(turns: Sequence[DescribedTurn], sentences: Sequence[Sentence]) -> tuple[str, ...]:
    """The most frequent first; among equals, what was said before what a tool did."""
    counts = Counter(_proper_names(sentences))
    budget = MOST_CHARACTERS
    for turn in sorted(turns, key=lambda turn: turn.role == "tool"):
        most = CHARACTERS_A_TOOL_TURN if turn.role == "tool" else CHARACTERS_A_TURN
        text = turn.content[:most]
        if len(turn.content) > most:
            text = text.rpartition(" ")[0]  # half a path is no path
        if turn.role == "tool":
            text = TOOL_NAME.sub("", text)
        for thing in dict.fromkeys(_technical_names(text)):
            counts[thing] += 1 if turn.role == "tool" else 2
        budget -= len(text) + 20
        if budget <= 0:
            break
    return tuple(name for name, _ in counts.most_common(MOST_MENTIONS))


def _technical_names(text: str) -> list[str]:
    # Passing over plain words first is several times quicker than the pattern alone.
    odd = [
        word
        for word in text.split()
        if not (word.isalpha() and word.islower())
        and 1 < len(bare := word.strip(PUNCTUATION)) <= LONGEST_MENTION
        and not (bare.isalpha() and bare[1:].islower())
    ]
    return TECHNICAL.findall(" ".join(odd)) + BACKTICKED.findall(text)


def _proper_names(sentences: Sequence[Sentence]) -> Iterator[str]:
    for sentence in sentences:
        text = sentence.text
        if text.isupper() or (sentence.length > 2 and text.istitle()):
            continue  # shouting, or a heading
        for match in CAPITALISED.finditer(text):
            words = match[0].split()
            # Any word has a capital at a sentence's start.
            opens = not match.start() or text.endswith(": ", 0, match.start())
            if opens and words[0].istitle() and len(words) == 1:
                continue
            while words and words[0].lower() in NOT_NAMES and not (words[0] == "New" and words[1:]):
                del words[0]
            if words and not text.startswith(":", match.end()):
                yield " ".join(words)
