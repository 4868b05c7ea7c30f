"""The data of a static export, as `page/snapshot.js` reads it. Fields are named as in the API."""

import json
import logging
from base64 import b64encode
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

import apsw

from episodestore.basics.times import day, to_iso
from episodestore.features import digest, topics
from episodestore.features.timeline.markdown import markdown_tree
from episodestore.features.timeline.outline import Outline, SessionOutline
from episodestore.records import Image, Topic, Turn
from episodestore.storage import lookup

log = logging.getLogger(__name__)

# Metadata and the paths of imported files stay out of a page that may be shared.
SESSION_FIELDS = ("id", "title", "project", "kind", "format", "started_at")
SOURCE_FIELDS = ("link", "resume_command")
EPISODE_FIELDS = ("id", "topic", "summary", "sentiment", "keywords", "created_at")
TASK_FIELDS = ("outcome", "left_open", "files")


class Snapshot:
    """It is written a session at a time, and each image once."""

    def __init__(
        self, db: apsw.Connection, user_key: int, outline: Outline, zone: tzinfo, with_turns: bool
    ) -> None:
        self._db = db
        self._user_key = user_key
        self._outline = outline
        self._zone = zone
        self._with_turns = with_turns
        self._images: dict[tuple[str, bytes], int] = {}

    def pieces(self) -> Iterator[str]:
        zone = getattr(self._zone, "key", None)
        yield f'{{"timezone": {_json(zone)}, "topics": {_json(self._topics())}, "sessions": ['
        for index, session in enumerate(self._outline.sessions):
            yield (",\n" if index else "\n") + _json(self._session(session))
        urls = [f"data:{kind};base64,{b64encode(data).decode()}" for kind, data in self._images]
        yield f'], "images": {_json(urls)}}}'

    def _topics(self) -> list[dict[str, Any]] | None:
        if not topics.is_available():
            log.info("Install the `topics` extra to see topics on the page.")
            return None
        keys = [place.key for place in self._outline.places.values()]
        found: list[Topic] = topics.topics_among(self._db, self._user_key, keys)
        return [vars(topic) for topic in found]

    def _session(self, outline: SessionOutline) -> dict[str, Any]:
        places = [self._outline.places[episode.id] for episode in outline.episodes]
        session = lookup.session(self._db, places[0].session_key)
        names = SESSION_FIELDS + (SOURCE_FIELDS if self._with_turns else ())
        return _fields(session, names) | {"episodes": [self._episode(p.key) for p in places]}

    def _episode(self, key: int) -> dict[str, Any]:
        episode = lookup.episode(self._db, key)
        fields = _fields(episode, EPISODE_FIELDS) | {"day": day(episode.created_at, self._zone)}
        if not self._with_turns:
            task = {"outcome": episode.summary, "left_open": "", "files": ()}
            return fields | {"turns": [], "task": task}
        found = digest.task_at(self._db, self._user_key, key)
        turns = [self._turn(turn) for turn in episode.turns]
        return fields | {"turns": turns, "task": found and _fields(found, TASK_FIELDS)}

    def _turn(self, turn: Turn) -> dict[str, Any]:
        tree = markdown_tree(turn.role, turn.content)
        return (
            _fields(turn, ("role", "name", "timestamp", "position"))
            | ({"tree": tree} if tree else {"content": turn.content})
            | {"images": [self._image(image) for image in turn.images]}
        )

    def _image(self, image: Image) -> dict[str, Any]:
        index = self._images.setdefault((image.media_type, image.data), len(self._images))
        return {"index": index, "caption": image.caption, "text": image.text}


def _fields(record: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _json(value: Any) -> str:
    """With no "<", nothing in it can end the script element that holds it."""
    # It stays ASCII: a single wider character makes a browser slower to parse all the rest.
    return json.dumps(value, separators=(",", ":"), default=to_iso).replace("<", "\\u003c")
