"""The English that the grammar knows."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from episodestore.text.words import EMPTY_WORDS, STOP_WORDS, stem, word_set


def _numbered(text: str, start: int, step: int = 1) -> dict[str, int]:
    """Number the words in order; `a/b` are two spellings of one."""
    return {
        spelling: start + index * step
        for index, word in enumerate(text.split())
        for spelling in word.split("/")
    }


MONTHS = _numbered(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug "
    "september/sep/sept october/oct november/nov december/dec",
    start=1,
)
WEEKDAYS = _numbered(
    "monday/mon tuesday/tue/tues wednesday/wed thursday/thu/thur/thurs friday/fri saturday/sat "
    "sunday/sun",
    start=0,
)
# The first month of each: meteorological seasons, in the northern hemisphere.
SEASONS = _numbered("spring summer autumn/fall winter", start=3, step=3)
# The hours that each covers, generously: a late chat still belongs to its evening.
DAY_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}
UNITS = word_set("minute min hour hr day week fortnight month quarter year")

CARDINALS = _numbered(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen",
    start=1,
) | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", start=20, step=10)
ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    start=1,
) | _numbered(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth",
    start=20,
    step=10,
)

SESSION_NOUNS = word_set("session chat conversation convo discussion talk call meeting")

# Every phrase holds one of these words, or digits of the shape below.
TIME_WORDS = frozenset(
    {*MONTHS, *WEEKDAYS, *SEASONS, *DAY_PARTS, *ORDINALS}
    | {noun + plural for noun in UNITS | SESSION_NOUNS for plural in ("", "s")}
    | word_set("today tonight yesterday weekend weekends time")
)
TIME_DIGITS = re.compile(r"\d(?:\d{3}|/\d|[snrt][tdh]|\.\d\d?\.\d\d)|\bq[1-4]\b")
LETTERS = re.compile(r"[a-z]+")


def may_name_a_time(text: str) -> bool:
    text = text.lower()
    return not TIME_WORDS.isdisjoint(LETTERS.findall(text)) or bool(TIME_DIGITS.search(text))


# Words that ask about conversing and name no subject.
FRAME_WORDS = word_set(
    """
    what whats which anything everything something all any some else other things thing stuff
    topic topics subject subjects theme themes point points sort sorts kind kinds type types
    main key important overall general brief briefly quick quickly short exactly again just
    i me my we us our you your s d ve ll re m it that this those there
    a an the of on in at to for from about over during with and so up back together
    do does did done doing is are was were be been have has had get got can could would will
    please thanks hey hi ok okay let like want need know wonder
    tell told show list give find remind remember recall describe catch bring brought fill
    summarize summarise summary recap review overview rundown highlights gist history
    discuss discussed discussing talk talked talking chat chatted chatting speak spoke spoken
    speaking converse conversed say said saying mention mentioned ask asked asking cover covered
    covering go went gone going through come came happen happened happening work worked working
    earlier message messages episode episodes exchange exchanges walk run take rewind refresh memory
    """
) | {noun + plural for noun in SESSION_NOUNS for plural in ("", "s")}


# Kinds of work and of outcome, which any week has, whatever it was about.
KINDS_OF_THING = word_set(
    """
    accomplish achieve action activity add agree answer block blocker break broke broken bug build
    built change choice choose chose close code commit complete conclude conclusion deal dealt debug
    decide decision deliver error explore fail failure feature figure finish fix focus goal group
    handle hit implement improve incident investigate issue item learn learnt leave left lesson
    merge mistake news note open outcome pending plan pr problem progress project promise repo
    repository report request research resolve result settle ship solve spend spent standup status
    step struggle stuck task team ticket todo touch unfinished update win write wrong wrote
    """
)
# These say nothing of a subject even after "about".
PLACEHOLDERS = STOP_WORDS | word_set("thing things stuff topic topics exactly earlier please back")
# `+` and `#` count as letters, or "A+" would be an article.
WORD = re.compile(r"[\w+#]+|[.?!:]")


def is_frame(text: str) -> bool:
    return all(not is_named and word in FRAME_WORDS for word, is_named in _words_of(text))


def is_broad(text: str) -> bool:
    return all(
        not is_named and (word in FRAME_WORDS or word in EMPTY_WORDS or stem(word) in _kinds())
        for word, is_named in _words_of(text)
    )


@cache
def _kinds() -> frozenset[str]:
    return frozenset(map(stem, KINDS_OF_THING))


def _words_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each in lower case, and whether its place or its capital shows that it names a subject."""
    has_plain_case = not text.istitle() and not text.isupper()
    for before, written in pairwise([".", *WORD.findall(text)]):
        word = written.lower()
        if word not in ".?!:":
            is_name = has_plain_case and written.istitle() and before not in ".?!:"
            is_marked = is_name or before.lower() in ("about", "regarding")
            yield word, is_marked and word not in PLACEHOLDERS and word not in SESSION_NOUNS
