"""Put the page together: its markup, styles and scripts, and the conversations as JSON."""

import json
import logging
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from hashlib import sha256
from pathlib import Path
from string import Template
from typing import Any

import apsw

from episodestore.basics.times import MILLISECOND, from_ms, to_ms
from episodestore.features import topics
from episodestore.features.timeline.outline import EpisodeOutline, Outline, Place
from episodestore.records import Image, Topic
from episodestore.storage import pictures, turns

log = logging.getLogger(__name__)

FILES = Path(__file__).with_name("page")
SCRIPTS = ("data.js", "elements.js", "charts.js", "facets.js", "sessions.js", "main.js")
# Only our own style and script may run, nothing may be fetched, and no string may become markup.
POLICY = (
    "default-src 'none'; img-src data:; style-src '{style}'; script-src '{script}'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)


def write_page(
    db: apsw.Connection, user_key: int, outline: Outline, zone: tzinfo, *, with_turns: bool
) -> Iterator[str]:
    style, script = _read("page.css"), "\n".join(map(_read, SCRIPTS))
    policy = POLICY.format(style=_hash(style), script=_hash(script))
    before, after = map(Template, _read("page.html").split("$data"))
    yield before.substitute(policy=policy, style=style)
    yield from _Data(db, outline, zone, with_turns).pieces(_topics(db, user_key, outline))
    yield after.substitute(script=script)


def _topics(db: apsw.Connection, user_key: int, outline: Outline) -> list[Topic]:
    if not topics.is_available():
        log.info("Install the `topics` extra to see topics on the page.")
        return []
    return topics.topics_among(db, user_key, [place.key for place in outline.places.values()])


class _Data:
    """What `data.js` reads. It is written a session at a time, and each image once."""

    def __init__(
        self, db: apsw.Connection, outline: Outline, zone: tzinfo, with_turns: bool
    ) -> None:
        self._db = db
        self._outline = outline
        self._zone = zone
        self._with_turns = with_turns
        self._images: dict[tuple[str, bytes], int] = {}

    def pieces(self, topics: list[Topic]) -> Iterator[str]:
        theme_of = {each: index for index, topic in enumerate(topics) for each in topic.episode_ids}
        themes = [{"label": topic.label, "keywords": topic.keywords} for topic in topics]
        yield f'{{"themes": {_json(themes)}, "sessions": ['
        for index, session in enumerate(reversed(self._outline.sessions)):
            episodes = [self._episode(each, theme_of.get(each.id)) for each in session.episodes]
            fields = {"id": session.id, "title": session.title, "project": session.project}
            yield (",\n" if index else "\n") + _json(fields | {"episodes": episodes})
        urls = [f"data:{kind};base64,{b64encode(data).decode()}" for kind, data in self._images]
        yield f'], "images": {_json(urls)}}}'

    def _episode(self, episode: EpisodeOutline, theme: int | None) -> dict[str, Any]:
        return {
            "id": episode.id,
            "at": self._on_the_clock(episode.first_at),
            "topic": episode.topic,
            "summary": episode.summary,
            "mood": episode.sentiment,
            "theme": theme,
            "turnCount": episode.turn_count,
            "turns": self._turns(self._outline.places[episode.id]) if self._with_turns else [],
        }

    def _turns(self, place: Place) -> list[dict[str, Any]]:
        stretch = place.session_key, place.first_position, place.last_position
        images = pictures.between(self._db, *stretch)
        return [
            {
                "role": turn.role,
                "name": turn.name,
                "at": self._on_the_clock(from_ms(turn.created_at)),
                "text": turn.content,
                "images": [self._image(image) for image in images.get(turn.position, ())],
            }
            for turn in turns.between(self._db, *stretch)
        ]

    def _image(self, image: Image) -> dict[str, Any]:
        index = self._images.setdefault((image.media_type, image.data), len(self._images))
        return {"index": index, "caption": image.caption, "text": image.text}

    def _on_the_clock(self, moment: datetime) -> int:
        """Shifted so that, read as UTC, it shows the store's own zone wherever it is opened."""
        with suppress(OverflowError, ValueError, OSError):  # the year 1 or 9999
            if offset := moment.astimezone(self._zone).utcoffset():
                return to_ms(moment) + offset // MILLISECOND
        return to_ms(moment)


def _json(value: Any) -> str:
    """With no "<", nothing in it can end the script element that holds it."""
    # It stays ASCII: a single wider character makes a browser slower to parse all the rest.
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _read(name: str) -> str:
    return (FILES / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
