"""Facets: what a filter may ask of an episode, spelt as words that no text has.

They only narrow a search. SQL tests each episode that they let through.
"""

import json
import unicodedata
from collections.abc import Iterator, Sequence

import apsw

from episodestore.storage.turns import StoredTurn


def facet(name: str, value: object) -> str:
    return f"\0{name}\0{value}"


def in_any_case(name: str, value: str) -> str:
    """Alike for all that `search/any_case.py` takes for the same, a Turkish capital I included."""
    return facet(name, unicodedata.normalize("NFD", value.upper().casefold()).replace("\u0307", ""))


def of_metadata(key: str, value: object) -> str | None:
    """None for a list or an object."""
    if isinstance(value, list | dict):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return facet("metadata", json.dumps([key, value]))


def of_episode(db: apsw.Connection, key: int, own_turns: Sequence[StoredTurn]) -> Iterator[str]:
    *plain, mentions, keywords, of_session, own = db.execute(
        """SELECT s.project, s.kind, s.format, e.sentiment,
                  e.mentions, e.keywords, s.metadata, e.metadata
           FROM stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key = ?""",
        (key,),
    ).get
    yield from map(facet, ("project", "kind", "format", "sentiment"), plain)
    for speaker in {each for turn in own_turns for each in (turn.role, turn.name) if each}:
        yield in_any_case("speaker", speaker)
    for named in {*json.loads(mentions), *json.loads(keywords)}:
        parts = named.split("/")
        yield from (in_any_case("mentions", "/".join(parts[at:])) for at in range(len(parts)))
    metadata = json.loads(of_session) | json.loads(own)
    yield from (facet("metadata key", key) for key in metadata)
    yield from filter(None, map(of_metadata, metadata, metadata.values()))
