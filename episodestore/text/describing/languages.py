"""The common words of whichever language other than English some text is in."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from episodestore.text.words import STOP_WORDS

# English prose has twice this share of its own common words, and any other a fifth of its own.
ENGLISH_SHARE = 0.2
FOREIGN_SHARE = 0.15


def foreign_stop_words(words: Sequence[str]) -> set[str]:
    """Those among these words, which are in lower case. In English, "die" and "war" are none."""
    distinct = set(words)
    if len(distinct) < 3 or len(distinct & STOP_WORDS) >= ENGLISH_SHARE * len(distinct):
        return set()
    languages_of = _languages_by_word()
    votes = Counter(each for word in words for each in languages_of.get(word, ()))
    for language, count in votes.most_common(1):
        common = {word for word in distinct if language in languages_of.get(word, ())}
        if len(common - STOP_WORDS) >= 2 and count >= FOREIGN_SHARE * len(words):
            return common
    return set()


@cache
def _languages_by_word() -> dict[str, list[str]]:
    from stop_words import AVAILABLE_LANGUAGES, get_stop_words

    languages_of: dict[str, list[str]] = {}
    for language in sorted(set(AVAILABLE_LANGUAGES) - {"english"}):
        for word in get_stop_words(language, cache=False):
            languages_of.setdefault(word, []).append(language)
    return languages_of
