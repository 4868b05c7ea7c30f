"""Take a misspelt or cut-off word for one of the user's own.

There is no list of words to keep or to forget: the keyword index is asked for every spelling one
slip away, within this user's episodes, and the words are read from the text that it finds.
"""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from string import ascii_lowercase

from episodestore.search.query import Query
from episodestore.search.terms import Term
from episodestore.storage import keyword_text
from episodestore.text.words import stem

SHORTEST_CUT_OFF, SHORTEST_MISSPELT, LONGEST_WORD = 4, 5, 30
MOST_CORRECTIONS = 4
MOST_COMPLETIONS = 4
MOST_CHARACTERS_READ = 50_000
LONGEST_ENDING = 5
WORD = re.compile(r"[^\W_]+")

TextsMatching = Callable[[str], Iterable[str]]


def corrected(
    query: Query, absent: Sequence[Term], known: Container[str], texts_matching: TextsMatching
) -> Query:
    """`absent` are the terms that the user never used."""
    exact = {word for term in query.terms if term.is_exact for word in term.spellings[0]}
    doubtful = [
        term
        for term in query.terms
        for word, *more in term.spellings[:1]
        if term.is_start or (term in absent and not more and _may_be_slip(word, exact, known))
    ]
    meant = {
        term: words
        for term in doubtful[:MOST_CORRECTIONS]
        if (words := _own_words(term, texts_matching))
    }
    if not meant:
        return query
    terms = [
        Term(tuple((word,) for word in meant[term]), term.emphasis) if term in meant else term
        for term in query.terms
    ]
    by_word = {term.spellings[0][0]: words for term, words in meant.items()}
    text = WORD.sub(lambda word: by_word.get(word[0].lower(), [word[0]])[0], query.text)
    return replace(query, terms=list(dict.fromkeys(terms)), corrections=by_word).meaning(text)


def _may_be_slip(word: str, exact: set[str], known: Container[str]) -> bool:
    """A quotation or a code is meant exactly, and so is a real word that the user never used."""
    if word in exact or not word.isalpha():
        return False
    bases = (word, stem(word), f"{stem(word)}e", word.removesuffix("s"))
    return SHORTEST_CUT_OFF <= len(word) <= LONGEST_WORD and not any(b in known for b in bases)


def _own_words(term: Term, texts_matching: TextsMatching) -> list[str]:
    word = term.spellings[0][0]
    if term.is_start or len(word) < SHORTEST_MISSPELT:
        return _found(word, set(), texts_matching)[: MOST_COMPLETIONS if term.is_start else 1]
    slips = _one_slip_from(word)
    # People drop and swap letters more often than they type wrong ones.
    likelier = {slip for slip in slips if len(slip) > len(word) or sorted(slip) == sorted(word)}
    return (
        _found(word, likelier, texts_matching) or _found(word, slips - likelier, texts_matching)
    )[:1]


def _found(word: str, slips: set[str], texts_matching: TextsMatching) -> list[str]:
    """The user's words that are among the slips or complete the word, the commonest first."""
    # The index holds stems, and a word may be cut off inside its ending.
    cuts = range(max(SHORTEST_CUT_OFF, len(word) - LONGEST_ENDING), len(word))
    stems = [word[:cut] for cut in cuts if stem(word + "e").startswith(word[:cut])][-1:]
    stems += [word[:cut] for cut in cuts if word[cut:].startswith(("at", "iz", "it", "io", "in"))]
    expression = " OR ".join([f'"{word}"*', *(f'"{each}"' for each in (*slips, *stems))])
    counts: Counter[str] = Counter()
    for text in texts_matching(expression):
        counts.update(WORD.findall(keyword_text.indexable(text[:MOST_CHARACTERS_READ]).lower()))
    found = [own for own, _ in counts.most_common() if own in slips or own.startswith(word)]
    return [] if found == [word] else found


def _one_slip_from(word: str) -> set[str]:
    """A letter missing, extra, wrong or swapped. The first is seldom a wrong one."""
    letters = {*ascii_lowercase, *word}
    slips = {word[1] + word[0] + word[2:]}
    for head, tail in ((word[:at], word[at:]) for at in range(1, len(word) + 1)):
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return slips - {word}
