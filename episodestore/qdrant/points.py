"""An episode as a Qdrant point, and back."""

import base64
import json
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

import apsw
import numpy as np
from qdrant_client import models

from episodestore.basics.times import to_ms
from episodestore.embedding.vectors import blend, to_int8
from episodestore.features.exporting.formats import to_json
from episodestore.qdrant import words
from episodestore.qdrant.collection import EPISODE, WORDS
from episodestore.records import Episode, Image, Turn
from episodestore.storage import episodes, keyword_index, lookup, turns
from episodestore.storage.keyword_index import Document

# A server refuses a request of 32 MB, and one giant episode must not stop a sync for good.
MOST_CHARACTERS = 1_000_000
MOST_VECTORS = 2000


class Window(NamedTuple):
    """One vector of a turn, with the turn's place and length."""

    position: int
    length: int
    int8: bytes


def point_id(store_id: str, name: str) -> str:
    """Two files may hold the same episode id, after an export and an import."""
    return str(uuid.uuid5(uuid.UUID(store_id), name))


def to_point(
    db: apsw.Connection, store_id: str, user_id: str | None, episode_id: str
) -> models.PointStruct | None:
    """None if the episode is gone."""
    place = db.execute(
        """SELECT key, session_key, first_position FROM change_subjects
           WHERE episode_id = ? AND user_id = coalesce(?, user_id)""",
        (episode_id, user_id),
    ).get
    if not place:
        return None
    key, session_key, first = place
    span = episodes.overlapping(db, session_key, first, first)[0]
    if not (own_turns := turns.between(db, session_key, span.first, span.last)):
        return None  # they were deleted by hand
    rows = db.execute(
        """SELECT position, length, vector FROM turn_vectors
           WHERE session_key = ? AND position BETWEEN ? AND ? ORDER BY position, part LIMIT ?""",
        (session_key, span.first, span.last, MOST_VECTORS),
    )
    windows = [Window(*row) for row in rows]
    document = keyword_index.document_of(db, session_key, span, own_turns)

    payload = _payload(db, key, session_key)
    payload["store_id"] = store_id
    # As in the file, the episode's vector only finds candidates, and its turns' own score them.
    payload["windows"] = [
        [w.position, w.length, base64.b64encode(w.int8).decode()] for w in windows
    ]
    sparse = words.sparse_vector(Document(*(text[:MOST_CHARACTERS] for text in document)))
    vectors: dict[str, Any] = {WORDS: sparse}
    if windows:
        vectors[EPISODE] = _numbers(to_int8(blend([window.int8 for window in windows])))
    # By this a comparison tells a point that is up to date, without fetching it.
    payload["digest"] = blake2b(repr((payload, sparse)).encode(), digest_size=8).hexdigest()
    return models.PointStruct(id=point_id(store_id, episode_id), vector=vectors, payload=payload)


def to_episode(payload: Mapping[str, Any]) -> Episode:
    fields = dict(payload["episode"])
    fields["turns"] = tuple(map(_to_turn, fields["turns"]))
    fields["created_at"] = datetime.fromisoformat(fields["created_at"])
    fields["keywords"], fields["mentions"] = tuple(fields["keywords"]), tuple(fields["mentions"])
    return Episode(**fields)


def windows_of(payload: Mapping[str, Any]) -> list[Window]:
    return [Window(at, length, base64.b64decode(text)) for at, length, text in payload["windows"]]


def text_of(payload: Mapping[str, Any]) -> str:
    return "\n".join(f"{t['name'] or ''} {t['content']}" for t in payload["episode"]["turns"])


def metadata_tags(metadata: Mapping[str, Any]) -> list[str]:
    """A keyword for each key with its value, so that one index serves whatever keys there are."""
    # Through JSON, 2.0 becomes 2, as it is equal to it in the file.
    plain = json.loads(json.dumps(metadata), parse_float=_simplest_number)
    pairs = (json.dumps(pair, sort_keys=True).encode() for pair in plain.items())
    return [blake2b(pair, digest_size=8).hexdigest() for pair in pairs]


def _payload(db: apsw.Connection, key: int, session_key: int) -> dict[str, Any]:
    episode, session = lookup.episode(db, key), lookup.session(db, session_key)
    times = sorted({to_ms(turn.timestamp) for turn in episode.turns})
    speakers = {who.lower() for turn in episode.turns for who in (turn.role, turn.name) if who}
    things = (*episode.mentions, *episode.keywords)
    return {
        "user_id": episode.user_id,
        "session_id": episode.session_id,
        "project": episode.project,
        "sentiment": episode.sentiment,
        "speakers": sorted(speakers),
        "mentions": sorted({name for thing in things for name in _endings(thing.lower())}),
        "metadata": metadata_tags(session.metadata | episode.metadata),
        "turn_times": times,
        "latest_at": times[-1],
        "session_started_at": to_ms(session.started_at),
        "order": [session_key, episode.turns[0].position],  # settles ties as the file does
        "title": session.title,
        "episode": json.loads(to_json(_within_limit(episode))),
    }


def _within_limit(episode: Episode) -> Episode:
    if sum(len(turn.content) for turn in episode.turns) <= MOST_CHARACTERS:
        return episode
    each = MOST_CHARACTERS // len(episode.turns)
    return replace(
        episode, turns=tuple(replace(t, content=t.content[:each]) for t in episode.turns)
    )


def _to_turn(fields: dict[str, Any]) -> Turn:
    images = tuple(Image(data=b"", **image) for image in fields["images"])
    timestamp = datetime.fromisoformat(fields["timestamp"])
    return replace(Turn(**fields), images=images, timestamp=timestamp)


def _endings(path: str) -> Iterator[str]:
    """A file is also known by its last parts."""
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _numbers(int8: bytes) -> list[float]:
    """Whole numbers are short in JSON, and Qdrant scales them to unit length itself."""
    return list(map(float, np.frombuffer(int8, np.int8).tolist()))


def _simplest_number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number
