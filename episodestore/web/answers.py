"""Records and errors as JSON, and the shapes that `/openapi.json` gives for them."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from episodestore.basics.arguments import encodable
from episodestore.basics.reach import SourceKind
from episodestore.errors import ExpiredCursorError, InvalidInputError, NotFoundError
from episodestore.features.exporting.formats import to_json
from episodestore.features.timeline.markdown import markdown_tree
from episodestore.records import Episode, SearchResult, Turn
from episodestore.storage.queries.topic_lists import TopicOutline

Item = TypeVar("Item")
STATUSES = {InvalidInputError: 400, NotFoundError: 404, ExpiredCursorError: 410}


@dataclass(frozen=True)
class Error:
    error: str


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """`next` is the `after` or the `offset` of the following page, or null at the end."""

    items: list[Item]
    next: str | int | None = None


@dataclass(frozen=True)
class Found:
    """Its episodes have no turns. `notes` says what was read into the query."""

    items: list[SearchResult]
    next: int | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Stretch:
    """Some of a session's episodes: those from `offset` on, of `total`."""

    items: list[Episode]
    next: int | None
    offset: int
    total: int


@dataclass(frozen=True)
class Topics:
    """`regrouping` says that newer ones are being found, so it is worth asking again."""

    items: list[TopicOutline]
    next: int | None
    regrouping: bool


@dataclass(frozen=True)
class TopicEpisodes:
    """They have no turns."""

    items: list[Episode]
    next: int | None
    topic: TopicOutline


@dataclass(frozen=True)
class Context:
    context: str


@dataclass(frozen=True)
class Status:
    """`backlog` counts the turns that wait for a vector. `failures` are rows of `files`."""

    user: str
    read_only: bool
    backlog: int
    failures: list[dict[str, Any]]
    projects: list[str]
    kinds: list[SourceKind]
    # The zone of `/api/activity` and of time phrases. Null is the server's own.
    timezone: str | None


# Pairs of a day and a count.
Activity = list[list[date | int]]


def answer(value: Any, status: int = 200) -> Response:
    return Response(encodable(to_json(value)), status, media_type="application/json")


def refusal(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = answer(Error(error.detail), error.status_code)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
        return answer(Error(f"{place:.200}: {first['msg']}"), 400)
    # What is left is the file or the model, which may well work at the next try.
    status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), 503)
    return answer(Error(str(error)), status)


def without_turns(result: SearchResult) -> SearchResult:
    return replace(result, episode=replace(result.episode, turns=()))


def linked(episode: Episode) -> Episode:
    """With an address for each picture."""
    return replace(episode, turns=tuple(linked_turn(episode.session_id, t) for t in episode.turns))


def with_trees(episode: Episode) -> Episode:
    """With each turn's Markdown parsed, for the page to draw."""
    turns: Any = tuple(vars(t) | {"tree": markdown_tree(t.role, t.content)} for t in episode.turns)
    return replace(episode, turns=turns)


def linked_turn(session_id: str, turn: Turn) -> Turn:
    place = f"/api/image?{urlencode({'id': session_id, 'position': turn.position})}"
    images: Any = tuple(
        {"url": f"{place}&index={index}"} | {k: v for k, v in vars(image).items() if k != "data"}
        for index, image in enumerate(turn.images)
    )
    return replace(turn, images=images)
