"""The bound store's calls that read, and the few more that a page needs."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from episodestore.basics import arguments
from episodestore.errors import NotFoundError
from episodestore.features.inspecting import failures
from episodestore.features.topics import listing as topic_listing
from episodestore.records import Change, Digest, Episode, SearchResult, Session, Stats, Turn
from episodestore.search.activity import episodes_a_day
from episodestore.storage import backlog, lookup, pictures
from episodestore.storage.queries import browsing
from episodestore.web import answers, asking
from episodestore.web.answers import Listing, answer, linked, linked_turn, without_turns
from episodestore.web.gate import Asking

MOST_FAILURES = 100
DOWNLOADS = {
    "json": ("json", "application/json"),
    "jsonl": ("jsonl", "application/jsonl"),
    "csv": ("csv", "text/csv"),
    "markdown": ("md", "text/markdown"),
}

routes = APIRouter()


@routes.get("/search", response_model=answers.Found)
def search(caller: Asking, asked: Annotated[asking.Search, Query()]) -> Response:
    """Find episodes by meaning, by exact words and by time."""
    end = asked.offset + asked.top_k
    found = caller.store.retrieve(asked.q, top_k=end + 1, **asked.but("q", "top_k", "offset"))
    items = [without_turns(result) for result in found[asked.offset : end]]
    has_more = len(found) > end and end <= asking.DEEPEST_RESULT
    return answer(answers.Found(items, end if has_more else None, found.notes))


@routes.get("/context", response_model=answers.Context)
def context(caller: Asking, asked: Annotated[asking.Context, Query()]) -> Response:
    """The best passages, ready to go into a prompt."""
    return answer(answers.Context(caller.store.context(asked.q, **asked.but("q"))))


@routes.get("/recent", response_model=Listing[Episode])
def recent(caller: Asking, asked: Annotated[asking.Recent, Query()]) -> Response:
    """The episodes with the latest turns, the newest first."""
    return answer(Listing([linked(each) for each in caller.store.get_recent(**asked.but())]))


@routes.get("/sessions", response_model=Listing[Session])
def sessions(caller: Asking, asked: Annotated[asking.Sessions, Query()]) -> Response:
    """The sessions that pass the filters, the newest first."""
    found = caller.store.get_sessions(limit=asked.limit + 1, **asked.but("limit"))
    items = found[: asked.limit]
    return answer(Listing(items, items[-1].cursor if found[asked.limit :] else None))


@routes.get("/session", response_model=Session)
def session(caller: Asking, asked: Annotated[asking.OfSession, Query()]) -> Response:
    """One session."""
    return answer(caller.store.get_session(asked.id))


@routes.get("/session/episodes", response_model=answers.Stretch)
def session_episodes(caller: Asking, asked: Annotated[asking.Stretch, Query()]) -> Response:
    """A session's episodes in order, from `offset` or with the episode `around` among them."""
    session_id, start = arguments.identifier(asked.id, "id"), asked.offset
    with caller.core.reading_as(caller.user_id) as (db, user_key):
        keys = lookup.episode_keys(db, lookup.session_key(db, user_key, session_id))
        if asked.around:
            middle = lookup.episode_key(db, user_key, arguments.identifier(asked.around, "around"))
            if middle not in keys:
                raise NotFoundError(f"this session has no episode {asked.around!r}")
            start = max(0, keys.index(middle) - asked.limit // 2)
        end = start + asked.limit
        items = [linked(lookup.episode(db, key)) for key in keys[start:end]]
    if asked.trees:
        items = [answers.with_trees(each) for each in items]
    return answer(answers.Stretch(items, end if keys[end:] else None, start, len(keys)))


@routes.get("/session/turns", response_model=Listing[Turn])
def session_turns(caller: Asking, asked: Annotated[asking.Last, Query()]) -> Response:
    """A session's last turns, in order."""
    turns = caller.store.get_turns(asked.id, last=asked.last)
    return answer(Listing([linked_turn(asked.id, turn) for turn in turns]))


@routes.get("/session/messages", response_model=Listing[dict[str, Any]])
def session_messages(caller: Asking, asked: Annotated[asking.Last, Query()]) -> Response:
    """A session's last messages, ready to replay to a model."""
    return answer(Listing(caller.store.get_messages(asked.id, last=asked.last)))


@routes.get("/session/export", response_class=Response)
def export(caller: Asking, asked: Annotated[asking.Export, Query()]) -> Response:
    """A session as a file to download."""
    suffix, media_type = DOWNLOADS[asked.format]
    headers = {"Content-Disposition": f'attachment; filename="conversation.{suffix}"'}
    return Response(caller.store.export(asked.id, asked.format), 200, headers, media_type)


@routes.get("/image", response_class=Response)
def image(caller: Asking, asked: Annotated[asking.Picture, Query()]) -> Response:
    """A picture, by the address that its turn gives."""
    with caller.core.reading_as(caller.user_id) as (db, user_key):
        key = lookup.session_key(db, user_key, arguments.identifier(asked.id, "id"))
        images = pictures.between(db, key, asked.position, asked.position).get(asked.position, ())
    if asked.index >= len(images):
        raise NotFoundError("this turn has no such picture")
    return Response(images[asked.index].data, media_type=images[asked.index].media_type)


@routes.get("/episodes/{id}", response_model=Episode)
def episode(caller: Asking, id: str) -> Response:
    """One episode, with its turns."""
    return answer(linked(caller.store.get_episode(id)))


@routes.get("/episodes/{id}/related", response_model=Listing[SearchResult])
def related(caller: Asking, id: str, asked: Annotated[asking.Related, Query()]) -> Response:
    """The episodes of other sessions that are closest in meaning. They have no turns."""
    return answer(Listing([without_turns(r) for r in caller.store.related(id, **asked.but())]))


@routes.get("/digest", response_model=Digest)
def digest(caller: Asking, asked: Annotated[asking.Digest, Query()]) -> Response:
    """What was worked on, by project."""
    return answer(caller.store.digest(**asked.but()))


@routes.get("/topics", response_model=answers.Topics)
def topics(caller: Asking, asked: Annotated[asking.Topics, Query()], request: Request) -> Response:
    """The stored topics, the largest first. Only the episodes that pass the filters count."""
    regrouping = request.app.state.topic_keeper.refresh(caller.user_id)
    filters, start, limit = asked.but("offset", "limit"), asked.offset, asked.limit
    found = topic_listing.largest(caller.core, caller.user_id, filters, start, limit + 1)
    end = start + limit if found[limit:] else None
    return answer(answers.Topics(found[:limit], end, regrouping))


@routes.get("/episodes/{id}/topic", response_model=answers.TopicEpisodes)
def topic(caller: Asking, id: str, asked: Annotated[asking.Topics, Query()]) -> Response:
    """The stored topic that an episode is in, with its episodes, the newest first."""
    filters, start, limit = asked.but("offset", "limit"), asked.offset, asked.limit
    found, items = topic_listing.around(caller.core, caller.user_id, id, filters, start, limit)
    end = start + limit
    return answer(answers.TopicEpisodes(items, end if end < found.episode_count else None, found))


@routes.get("/changes", response_model=Listing[Change])
def changes(caller: Asking, asked: Annotated[asking.Changes, Query()]) -> Response:
    """Changes in commit order. To carry on later, pass the last one's `cursor` as `after`."""
    found = list(islice(caller.store.changes(asked.after), asked.limit + 1))
    items = found[: asked.limit]
    return answer(Listing(items, items[-1].cursor if found[asked.limit :] else None))


@routes.get("/stats", response_model=Stats)
def stats(caller: Asking) -> Response:
    """Counts of the user's sessions, episodes and turns."""
    return answer(caller.store.stats())


@routes.get("/activity", response_model=answers.Activity)
def activity(caller: Asking, asked: Annotated[asking.Filters, Query()]) -> Response:
    """Each day that has episodes, with their number."""
    return answer(episodes_a_day(caller.core, caller.user_id, asked.but()))


@routes.get("/status", response_model=answers.Status)
def status(caller: Asking) -> Response:
    """Who is asking, what is waiting or has failed, and what there is to filter by."""
    with caller.core.reading_as(caller.user_id) as (db, user_key):
        return answer(
            answers.Status(
                user=caller.user_id,
                read_only=caller.read_only,
                backlog=backlog.turns_waiting(db, user_key),
                failures=failures(db, user_key)[:MOST_FAILURES],
                projects=browsing.projects(db, user_key),
                kinds=browsing.kinds(db, user_key),
                timezone=caller.core.settings.store.timezone or None,
            )
        )
