"""Find the sentences that a person would read aloud, among markup, code and logs."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple, Protocol

from episodestore.text.describing.languages import foreign_stop_words
from episodestore.text.words import EMPTY_WORDS

# These bound the cost. People say what they want first, or last, after something pasted.
MOST_TURNS = 24
MOST_CHARACTERS = 1000
CHARACTERS_A_TURN = 240
LONGEST_READ = 400
SCANNED_CHARACTERS = 3000

FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
LINE_MARKER = re.compile(r"(?:[#>*•+-]+|\d{1,3}[.)])\s+")
LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()]{0,500}\)")
TAG = re.compile(r"(`[^`]{0,200}`)|</?[a-z][\w-]{0,40}>")  # in code, it is a placeholder
# The words with which a plan is handed to an agent are the same for every plan.
HANDOVER = re.compile(r"(?i)[\w ]{0,30}(?:following|this) plan:\s+(?:#+ (?:[\w ]{0,15}Plan: )?)?")
QUOTED = re.compile(r"(?:^[ \t]*| {3})> .*", re.MULTILINE)
CODE_LINE = re.compile(
    r"""
    [|{}<] | \$\s | \[(?:.*\]$|[\d{"]) | // | /\* | "[\w-]+":\s             # markup and data
    | (?:import|from)\s[\w.]+(?:$|\simport|\sas)
    | (?:def|class|function|const|let|var|fn|func)\s\w+\s?[(=:{]
    | [\w.\[\]]+(?:\s?=\s?\S|\(.*\)$)                                     # assignment, call
    | Traceback\s\( | File\s" | at\s\S+\s?\(
    | \d{4}-\d\d-\d\d[\sT]\d | \d+[→\t]                                   # logs and listings
    """,
    re.VERBOSE | re.ASCII,
)
SENTENCE_END = re.compile(r"[.!?。！？](?:(?<=[。！？])|[\"”)]? +)")
ABBREVIATIONS = (
    "Mr. ",
    "Mrs. ",
    "Ms. ",
    "Dr. ",
    "St. ",
    "vs. ",
    "e.g. ",
    "i.e. ",
    "etc. ",
    "... ",
    "...) ",
    "Ph.D. ",
    "U.S. ",
)
# Dots, slashes and the like stay inside a word: Node.js, src/app.py, C++.
WORD = re.compile(r"\w++(?:[-'./]\w++)*+(?:\+\+|(?<=[CF])#)?")
LONGEST_WORD = 40
FOLDERS = re.compile(r"(?<![\w:/.~-])~?/?(?:[\w.-]+/){2,}(?=[\w-]+\.\w|\w+_)")
URL = re.compile(r"https?://\S+")


class DescribedTurn(Protocol):
    @property
    def role(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def content(self) -> str: ...


class Sentence(NamedTuple):
    text: str
    turn: DescribedTurn
    length: int  # in words
    terms: list[str]  # the words that bear on the subject, in lower case and in order


def read_sentences(turns: Sequence[DescribedTurn]) -> list[Sentence]:
    """The first sentences of each turn, while the budget lasts."""
    sentences = []
    budget = MOST_CHARACTERS
    for turn in turns[:MOST_TURNS]:
        worded = [(text, _words_of(text)) for text in _first_sentences(turn)]
        foreign = foreign_stop_words([word for _, words in worded for word in words])
        for text, words in worded:
            sentences.append(Sentence(text, turn, len(words), _terms_among(words, foreign)))
            budget -= len(text)
        if budget <= 0:
            break
    return sentences


def sentences_of(turn: DescribedTurn, already_read: Sequence[Sentence]) -> list[Sentence]:
    return [each for each in already_read if each.turn is turn] or read_sentences([turn])


def without_folders(text: str) -> str:
    """A file's name says enough, and a path would take all the room. URLs stay whole."""
    return FOLDERS.sub("", text) if "/" in text else text


def without_fenced(text: str, in_its_place: str) -> str:
    return FENCED.sub(in_its_place, text) if "```" in text or "~~~" in text else text


def prose_lines(content: str) -> Iterator[str]:
    """Lines that are not code, without their markup."""
    if len(content) > SCANNED_CHARACTERS:
        content = _without_middle(content)
    for line in without_fenced(content, "\n").replace("’", "'").splitlines():
        indented = line.startswith(("    ", "\t"))
        line = line.strip()
        if marker := LINE_MARKER.match(line):
            line = line[marker.end() :]
        elif indented:
            continue
        if "](" in line:
            line = LINK.sub(r"\1", line)
        if "<" in line:
            line = TAG.sub(lambda found: found[1] or " ", line).strip()
        if line and not line.endswith(("{", "}", ";")) and not CODE_LINE.match(line):
            yield line.replace("**", "").replace("`", "")


def shorten(text: str, most: int) -> str:
    """On one line, and cut between words where there are any."""
    text = " ".join(text[: 4 * most].split())
    if len(text) <= most:
        return text
    space = text.rfind(" ", most // 2, most)
    return text[: space if space > 0 else most - 1].rstrip(",;:") + "…"


def _words_of(text: str) -> list[str]:
    return WORD.findall(URL.sub("", text.lower()).replace("let's", "").replace("'s", ""))


def _terms_among(words: Sequence[str], foreign: Container[str]) -> list[str]:
    return [
        word
        for word in filterfalse(EMPTY_WORDS.__contains__, words)
        if 1 < len(word) <= LONGEST_WORD and not word.isdigit() and word not in foreign
    ]


def _without_middle(content: str) -> str:
    head = content[: SCANNED_CHARACTERS - CHARACTERS_A_TURN]
    tail = content[-CHARACTERS_A_TURN:].partition("\n")[2]
    # A fence in the tail may close or open; either way, what follows the last one is safest.
    closing = "\n```" if head.count("```") % 2 else ""
    return f"{head}{closing}\n{tail.rpartition('```')[2]}"


def _first_sentences(turn: DescribedTurn) -> Iterator[str]:
    budget = CHARACTERS_A_TURN * (3 if turn.role == "user" else 1)
    content = turn.content
    if handover := HANDOVER.match(content):
        content = content[handover.end() :]
    elif "> " in content and len(content) <= SCANNED_CHARACTERS and not content.startswith(">"):
        content = QUOTED.sub("", content)
    for line in prose_lines(content):
        for sentence in split_sentences(line):
            yield sentence[:LONGEST_READ]
            budget -= max(len(sentence), 20)  # a run of tiny lines costs time too
            if budget <= 0:
                return


def split_sentences(line: str) -> Iterator[str]:
    start = 0
    for end in SENTENCE_END.finditer(line):
        if not line.endswith(ABBREVIATIONS, 0, end.end()):
            yield line[start : end.end()].rstrip()
            start = end.end()
    if start < len(line):
        yield line[start:]
