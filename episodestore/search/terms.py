"""Take a query apart into FTS5 terms. Whatever was typed stays text, and never becomes syntax."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from episodestore.storage import keyword_text
from episodestore.storage.keyword_text import SIGNED_NAME, UNSPACED
from episodestore.text.words import FORMS, STOP_WORDS

# A pasted page is a valid query. Only its start is read, and each term costs a lookup.
MOST_CHARACTERS = 4000
MOST_TERMS = 48

QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|`([^`]+)`|「([^」]+)」')
UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
STARRED = re.compile(r"([^\W_]{2,})\*[.,;:!?]*")
CONTRACTION = re.compile(r"(?<=\w)'(?:s|d|m|ll|re|ve)\b", re.IGNORECASE)

# What an exact match of a quotation or an identifier counts for, beside one of its words.
QUOTATION_EMPHASIS = 4.0
IDENTIFIER_EMPHASIS = 1.5
PART_EMPHASIS = 0.5

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Term:
    """Matches an episode that has any one of its spellings."""

    spellings: tuple[Phrase, ...]
    emphasis: float = 1
    is_start: bool = False  # it was typed with a star, as the start of a word

    @property
    def expression(self) -> str:
        return " OR ".join(map(_quoted, self.spellings))

    @property
    def is_exact(self) -> bool:
        """Whether it is a quotation, an identifier or a code, which nobody means loosely."""
        return self.emphasis > 1 or not "".join(self.spellings[0]).isalpha()

    @property
    def as_typed(self) -> str:
        return _quoted(self.spellings[0])


def _quoted(phrase: Phrase) -> str:
    # A token holds only letters, digits and marks, so it cannot end its quotes.
    return f'"{" ".join(phrase)}"'


def terms_of(query: str) -> list[Term]:
    query = unicodedata.normalize("NFKC", query[:MOST_CHARACTERS]).replace("’", "'")
    found = [*_quotations(query), *(term for chunk in query.split() for term in _in_chunk(chunk))]
    if not found:  # "to be or not to be"
        words = tokens(query)
        found = [_term(*words), *map(_term, words)] if words else []
    distinct: dict[tuple[Phrase, ...], Term] = {}
    for term in found:
        distinct.setdefault(term.spellings, term)
    return list(islice(distinct.values(), MOST_TERMS))


def tokens(text: str) -> list[str]:
    """The words that the index's tokenizer would see, before it stems them."""
    runs = groupby(keyword_text.normalise(text), _is_token_character)
    return ["".join(run) for is_token, run in runs if is_token]


def _is_token_character(character: str) -> bool:
    return character.isalnum() or unicodedata.category(character) in ("Mn", "Mc", "Me", "Co")


def _term(*words: str, emphasis: float = 1) -> Term:
    return Term((tuple(word.lower() for word in words),), emphasis)


def _quotations(query: str) -> Iterator[Term]:
    for quotation in QUOTED.finditer(query):
        if not SIGNED_NAME.search(quotation[0]) and (words := tokens(quotation[0])):
            yield _term(*words, emphasis=QUOTATION_EMPHASIS)


def _in_chunk(chunk: str) -> Iterator[Term]:
    """The terms of one run of characters between spaces."""
    for name, sign in SIGNED_NAME.findall(chunk):
        yield _term(keyword_text.spell_sign(name, sign))
    for index, piece in enumerate(UNSPACED_RUN.split(SIGNED_NAME.sub(" ", chunk))):
        if index % 2:
            yield from _in_unspaced(tokens(piece))
        elif starred := STARRED.fullmatch(piece):
            yield Term(((keyword_text.normalise(starred[1]).lower(),),), is_start=True)
        elif not _is_stop_word(piece):
            yield from _in_spaced(tokens(CONTRACTION.sub("", piece)))


def _is_stop_word(text: str) -> bool:
    word = text.strip(".,;:!?\"'()")
    is_acronym = len(word) > 1 and word.isupper()  # "IT", "US", "WHO"
    return word.lower() in STOP_WORDS and not is_acronym


def _in_unspaced(characters: Sequence[str]) -> Iterator[Term]:
    """Nothing shows where these scripts' words end, and most words have two characters."""
    if len(characters) != 2 and characters:
        yield _term(*characters)
    yield from (_term(*pair) for pair in pairwise(characters))


def _in_spaced(words: Sequence[str]) -> Iterator[Term]:
    parts = [part for word in words for part in keyword_text.humps(word)]
    if len(parts) <= 1:
        for word in map(str.lower, parts):
            yield Term(tuple((form,) for form in dict.fromkeys([word, *FORMS.get(word, ())])))
        return
    # `getUserById` finds itself and `get_user_by_id` first, and then its parts.
    spellings = dict.fromkeys(_term(*each).spellings[0] for each in (words, parts))
    yield Term(tuple(spellings), IDENTIFIER_EMPHASIS)
    for part in dict.fromkeys([*words, *parts]):
        if part.lower() not in STOP_WORDS and [part] != words:
            yield _term(part, emphasis=PART_EMPHASIS)
