"""An episode as a Qdrant point, and back."""

import base64
import json
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from hashlib import blake2b
from typing import Any

import apsw
import numpy as np
from qdrant_client import models

from episodestore.basics.times import to_ms
from episodestore.embedding.vectors import blend, to_int8
from episodestore.features.exporting.formats import to_json
from episodestore.qdrant import words
from episodestore.qdrant.collection import EPISODE, WORDS
from episodestore.records import Episode, Image, Session, Turn
from episodestore.search.in_memory import Candidate, read_candidate
from episodestore.search.index import Entry, Provenance, Window
from episodestore.storage.keyword_index import Document

# Raise it when points gain a field: the next sync then compares, and sends the older ones again.
REVISION = 2
# A server refuses a request of 32 MB, and one giant episode must not stop a sync for good.
MOST_CHARACTERS = 1_000_000


def point_id(store_id: str, name: str) -> str:
    """Two files may hold the same episode id, after an export and an import."""
    return str(uuid.uuid5(uuid.UUID(store_id), name))


def to_point(
    db: apsw.Connection, store_id: str, user_id: str | None, episode_id: str
) -> models.PointStruct | None:
    """None if the episode is gone."""
    if not (read := read_candidate(db, user_id, episode_id)):
        return None
    ((episode, _, windows), document), session, session_key = read
    document = Document(*(text[:MOST_CHARACTERS] for text in document))
    payload = _payload(episode, session, session_key)
    payload |= {"store_id": store_id, "context": document.context}
    # As in the file, the episode's vector only finds candidates, and its turns' own score them.
    payload["windows"] = [
        [w.position, w.length, base64.b64encode(w.int8).decode()] for w in windows
    ]
    sparse = words.sparse_vector(document)
    vectors: dict[str, Any] = {WORDS: sparse}
    if own := [w.int8 for w in windows if w.position >= episode.turns[0].position]:
        vectors[EPISODE] = numbers(to_int8(blend(own)))
    # By this a comparison tells a point that is up to date, without fetching it.
    payload["digest"] = blake2b(repr((payload, sparse)).encode(), digest_size=8).hexdigest()
    return models.PointStruct(id=point_id(store_id, episode_id), vector=vectors, payload=payload)


def to_episode(payload: Mapping[str, Any]) -> Episode:
    fields = dict(payload["episode"])
    metadata = payload.get("turn_metadata", {})
    fields["turns"] = tuple(_to_turn(turn, metadata) for turn in fields["turns"])
    fields["created_at"] = datetime.fromisoformat(fields["created_at"])
    fields["keywords"], fields["mentions"] = tuple(fields["keywords"]), tuple(fields["mentions"])
    return Episode(**fields)


def to_candidate(payload: Mapping[str, Any]) -> Candidate:
    episode = to_episode(payload)
    said, replied = (
        "\n".join(_labelled(turn) for turn in episode.turns if (turn.role == "user") is by_user)
        for by_user in (True, False)
    )
    document = Document(said, replied, payload.get("context", ""))  # older points have none
    windows = [
        Window(at, length, base64.b64decode(text)) for at, length, text in payload["windows"]
    ]
    shown = Provenance(**{name: payload[name] for name in Provenance._fields if name in payload})
    return Candidate(Entry(episode, shown, windows), document)


def _labelled(turn: Turn) -> str:
    shown = [text for image in turn.images for text in (image.caption, image.text) if text]
    return "\n".join([f"{turn.name}: {turn.content}" if turn.name else turn.content, *shown])


def metadata_tags(metadata: Mapping[str, Any]) -> list[str]:
    """A keyword for each key with its value, so that one index serves whatever keys there are."""
    # Through JSON, 2.0 becomes 2, as it is equal to it in the file.
    plain = json.loads(json.dumps(metadata), parse_float=_simplest_number)
    pairs = (json.dumps(pair, sort_keys=True).encode() for pair in plain.items())
    return [blake2b(pair, digest_size=8).hexdigest() for pair in pairs]


def _payload(episode: Episode, session: Session, session_key: int) -> dict[str, Any]:
    times = sorted({to_ms(turn.timestamp) for turn in episode.turns})
    speakers = {who.lower() for turn in episode.turns for who in (turn.role, turn.name) if who}
    things = (*episode.mentions, *episode.keywords)
    return {
        "user_id": episode.user_id,
        "session_id": episode.session_id,
        "project": episode.project,
        "kind": session.kind,
        "format": session.format,
        "sentiment": episode.sentiment,
        "speakers": sorted(speakers),
        "mentions": sorted({name for thing in things for name in _endings(thing.lower())}),
        "metadata": metadata_tags(session.metadata | episode.metadata),
        "turn_times": times,
        "latest_at": times[-1],
        "session_started_at": to_ms(session.started_at),
        "order": [session_key, episode.turns[0].position],  # settles ties as the file does
        "title": session.title,
        "link": session.link,
        "resume_command": session.resume_command,
        "episode": _as_first_written(_within_limit(episode)),
        "turn_metadata": {str(t.position): t.metadata for t in episode.turns if t.metadata},
    }


def _as_first_written(episode: Episode) -> dict[str, Any]:
    """A machine with an older release refuses other fields. Whole messages stay in the file."""
    fields: dict[str, Any] = json.loads(to_json(episode))
    for turn in fields["turns"]:
        turn.pop("metadata", None)
        turn.pop("message", None)
    return fields


def _within_limit(episode: Episode) -> Episode:
    if sum(len(turn.content) for turn in episode.turns) <= MOST_CHARACTERS:
        return episode
    each = MOST_CHARACTERS // len(episode.turns)
    return replace(
        episode, turns=tuple(replace(t, content=t.content[:each]) for t in episode.turns)
    )


def _to_turn(fields: dict[str, Any], metadata: Mapping[str, Any]) -> Turn:
    images = tuple(Image(data=b"", **image) for image in fields["images"])
    timestamp = datetime.fromisoformat(fields["timestamp"])
    own = metadata.get(str(fields["position"]), {})
    return replace(Turn(**fields), images=images, timestamp=timestamp, metadata=own)


def _endings(path: str) -> Iterator[str]:
    """A file is also known by its last parts."""
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def numbers(int8: bytes) -> list[float]:
    """Whole numbers are short in JSON, and Qdrant scales them to unit length itself."""
    return list(map(float, np.frombuffer(int8, np.int8).tolist()))


def _simplest_number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number
