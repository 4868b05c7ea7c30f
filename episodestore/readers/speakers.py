"""Telling a speaker's label from any other words before a colon."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from episodestore.basics.conversations import Role
from episodestore.readers.building import ROLES
from episodestore.readers.interface import Notice

NONE_FOUND = Notice("note", "no speakers were found")

_FIELD_WORDS = (
    "action actions agenda also args attendees author bcc caution cc con conclusion cons context "
    "created date deadline decision description details duration edit error example examples "
    "exported fix from http https important info input issue item link location meeting name nb "
    "next note notes option output participants pro problem project pros ps raises re reason "
    "recorded reminder result returns solution source started status step steps subject summary "
    "tags task time tip title to todo topic transcript type update updated url usage version "
    "warning when where why"
)
_NOT_SPEAKERS = frozenset(_FIELD_WORDS.split())
_NAME = re.compile(r"[^\W\d_][\w .,'’()@&/-]{0,49}")
_LONGEST_NAME = 5
_SENTENCE = re.compile(
    r"(?i)[,;]$|[?!] |\b(is|are|was|were|have|has|we|you|it|this|that|these|here|there|said|says"
    r"|let|let's|i'm|i'll)\b(?![-/])"
)
# As programs that tell voices apart number them.
NUMBERED = re.compile(r"speaker[_ ]\d{1,3}", re.IGNORECASE)
LONGEST_LABEL = 120
# What may stand before the colon. Brackets may hold another, as in "Ann (pronouns: she/her)".
LABEL = rf"(?P<name>[^\s:：*](?:\([^()]{{0,60}}+\)|[^:：*]){{0,{LONGEST_LABEL}}}+)"
# The share of a text's lines with a label, from which its layout is taken to mark each speaker.
_DENSE = 0.8
_SECOND_LABEL = re.compile(rf"{LABEL}: ")


def could_be_name(label: str) -> bool:
    """Whether it looks like a name, with nothing around it to say so."""
    # Accents on their own, and the vowel signs of Indian scripts, are not letters.
    label = "".join(each for each in label if not unicodedata.category(each).startswith("M"))
    words = label.lower().split()
    if not _NAME.fullmatch(label) or len(words) > _LONGEST_NAME or words[0] in _NOT_SPEAKERS:
        return False
    # "ann" and "Ann de Wit" are names. "Here is the plan" is the start of a sentence.
    return len(words) == 1 or not _ends_in_lower_case(label)


def is_display_name(label: str) -> bool:
    """In a speaker's place, all is a name but a field such as `Note`, or part of a sentence."""
    return not is_field(label) and not is_part_of_sentence(label)


def is_field(label: str) -> bool:
    return label.lower().rstrip("0123456789 ") in _NOT_SPEAKERS


def is_part_of_sentence(label: str) -> bool:
    return " " in label and bool(_SENTENCE.search(label)) and _is_mostly_lower_case(label)


def might_join(label: str) -> bool:
    """Whether enough of such labels would make a speaker, in a text that a person wrote."""
    return is_display_name(label) and not _is_phrase(label)


def _ends_in_lower_case(label: str) -> bool:
    last = label.split()[-1]
    return last.islower() and last.isalpha()


def _is_mostly_lower_case(label: str) -> bool:
    words = label.partition("(")[0].split()
    return 2 * sum(word.islower() for word in words) >= len(words)


def _is_phrase(label: str) -> bool:
    """Such as "Two more things", "Next steps" and "- Price", which may begin any line of prose."""
    words = label.split()
    if words[0].lower() in _NOT_SPEAKERS or re.match(r"[-*#>|`\"{<]|\d+[.)] ", label):
        return True
    is_plain = all(word.isalpha() for word in words)
    return len(words) > 2 and is_plain and not label.islower() and _ends_in_lower_case(label)


def speakers_among(labels: Iterable[str], places: int, *, by_program: bool = False) -> set[str]:
    """The labels that are speakers, in a text where so many `places` could have had one.

    Where nearly every place has one, any display name will do. Elsewhere a name has to recur, or
    to be in capitals beside one that does. A program labels its lines even if nobody speaks twice.
    """
    counts = Counter(labels)
    recurring = {label for label, count in counts.items() if count > 1}
    shown = {label for label in counts if is_display_name(label)}
    if by_program:
        shown |= {label for label in recurring if label.lower() not in _NOT_SPEAKERS}
        shown |= _fields_that_speak(counts, shown, places)
        if counts.total() == places == 1:
            return set(filter(might_join, shown))
    else:
        shown = set(filter(might_join, shown))
    names = set(filter(could_be_name, counts))
    numbered = set(filter(NUMBERED.fullmatch, counts))
    share = sum(counts[label] for label in shown) / max(places, 1)
    if share >= _DENSE and (recurring & shown or (by_program and (names or len(shown) > 1))):
        return shown
    if not recurring & names:
        return numbered
    if by_program and share > 1 / 2:
        return {label for label in shown if label in recurring or not _is_phrase(label)}
    return (recurring & shown) | {label for label in names if label.isupper()} | numbered


def _fields_that_speak(counts: Counter[str], others: set[str], places: int) -> set[str]:
    """Where a program names the speaker in every place, somebody may be called "Note"."""
    if not others or counts.total() < _DENSE * places:
        return set()
    least = 1 if counts.total() >= places else 2
    return {label for label, count in counts.items() if is_field(label) and count >= least}


def with_whole_names(spoken: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Labels and their words, where a name such as "Team: Ops" was cut at its own colon.

    It was if another name follows that label every time, and one of those recurs.
    Another speaker's name there is that of somebody who is spoken to.
    """
    following: dict[str, list[str]] = defaultdict(list)
    for label, words in spoken:
        second = _SECOND_LABEL.match(words)
        following[label].append(second["name"] if second else "")
    cut = {
        label
        for label, seconds in following.items()
        if all(seconds) and len(set(seconds)) < len(seconds)
        if all(could_be_name(second) and second not in following for second in seconds)
    }
    whole = []
    for label, words in spoken:
        second = _SECOND_LABEL.match(words) if label in cut else None
        whole.append(
            (f"{label}: {second['name']}", words[second.end() :]) if second else (label, words)
        )
    return whole


def role_and_name(label: str | None) -> tuple[Role, str | None]:
    """Every human is a user, told apart by name."""
    role = ROLES.get((label or "user").lower())
    return (role, None) if role else ("user", label)


def cast_of(labels: Iterable[str]) -> dict[str, tuple[Role, str | None]]:
    """As `role_and_name`, for meetings and messengers, where Claude may well be a person."""
    cast = {label: role_and_name(label) for label in labels}
    among_people = any(name for _, name in cast.values())
    return {
        label: ("user", label) if among_people and label.lower() != "assistant" else part
        for label, part in cast.items()
    }
