"""Facets: what a filter may ask of an episode, spelt as words that no text has.

They only narrow a search. SQL tests each episode that they let through.
"""

import json
import struct
import sys
import unicodedata
from collections.abc import Iterator, Sequence

import apsw

from episodestore.storage.turns import StoredTurn

PLAIN = ("project", "kind", "format", "sentiment")
NUMBER = struct.Struct("<d")
OPENING_BYTES = 10  # of text that may be compared by order: an ISO date


def facet(name: str, value: object) -> str:
    return f"\0{name}\0{value}"


def in_any_case(name: str, value: str) -> str:
    """Alike for all that `search/any_case.py` takes for the same, a Turkish capital I included."""
    return facet(name, unicodedata.normalize("NFD", value.upper().casefold()).replace("\u0307", ""))


def of_value(name: str, key: str, value: object) -> str:
    """Of a value in the metadata, or in a list there."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return facet(name, json.dumps([key, value]))


def as_number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(max(-sys.float_info.max, min(value, sys.float_info.max)))


def of_number(key: str) -> list[str]:
    """A number in the metadata is kept as the frequencies of these, a byte in each."""
    return [facet(f"byte {place}", key) for place in range(NUMBER.size)]


def opening(text: str) -> bytes:
    return text.encode(errors="replace")[:OPENING_BYTES].ljust(OPENING_BYTES, b"\0")


def of_text(key: str) -> list[str]:
    """As `of_number`, for a text's opening."""
    return [facet(f"text byte {place}", key) for place in range(OPENING_BYTES)]


def of_episode(db: apsw.Connection, key: int, own_turns: Sequence[StoredTurn]) -> dict[str, int]:
    """Each with its frequency."""
    *plain, mentions, keywords, of_session, own = db.execute(
        """SELECT s.project, s.kind, s.format, e.sentiment,
                  e.mentions, e.keywords, s.metadata, e.metadata
           FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key = ?""",
        (key,),
    ).get
    found = [facet(*pair) for pair in zip(PLAIN, plain, strict=True) if pair[1] is not None]
    speakers = {each for turn in own_turns for each in (turn.role, turn.name) if each}
    found += [in_any_case("speaker", speaker) for speaker in speakers]
    for named in {*json.loads(mentions), *json.loads(keywords)}:
        parts = named.split("/")
        found += [in_any_case("mentions", "/".join(parts[at:])) for at in range(len(parts))]
    spelt: dict[str, int] = {}
    for name, value in (json.loads(of_session) | json.loads(own)).items():
        found += _of_entry(name, value)
        if (number := as_number(value)) is not None:
            spelt.update(zip(of_number(name), NUMBER.pack(number), strict=True))
        elif isinstance(value, str):
            spelt.update(zip(of_text(name), opening(value), strict=True))
    return dict.fromkeys(found, 0) | spelt


def _of_entry(key: str, value: object) -> Iterator[str]:
    if isinstance(value, list):
        yield from (of_value("item", key, item) for item in value)
    yield of_value("value", key, value)
