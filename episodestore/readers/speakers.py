"""Telling a speaker's label from any other words before a colon."""

import re
import unicodedata
from collections import Counter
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


def could_be_name(label: str) -> bool:
    label = unicodedata.normalize("NFC", label)  # an accent on its own is no letter
    words = label.lower().split()
    if not _NAME.fullmatch(label) or len(words) > _LONGEST_NAME or words[0] in _NOT_SPEAKERS:
        return False
    # "ann" and "Ann de Wit" are names. "Here is the plan" is the start of a sentence.
    return len(words) == 1 or not (label.split()[-1].islower() and label.split()[-1].isalpha())


def speakers_among(labels: Iterable[str], lines: int) -> set[str]:
    """The labels that are speakers, in a text where `lines` lines could have had one.

    A name has to recur. Once one does, somebody who speaks only once is accepted too if the name
    is in capitals, or if nearly every line has a label.
    """
    counts = Counter(label for label in labels if could_be_name(label))
    recurring = {label for label, count in counts.items() if count > 1}
    if not recurring or counts.total() >= 0.8 * lines:
        return set(counts) if recurring else set()
    return recurring | {label for label in counts if label.isupper()}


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
