"""The bound store's calls that write. The gate keeps read-only tokens from all of them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from episodestore.ingest import uploads
from episodestore.records import Episode, Forgotten, IngestReport, Session, Turn
from episodestore.web import asking
from episodestore.web.answers import Listing, answer, linked, linked_turn
from episodestore.web.gate import Asking

Named = Annotated[asking.OfSession, Query()]
RAW_BODY = {
    "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}
}

routes = APIRouter()
upload_routes = APIRouter()


@routes.post("/session/turns", response_model=Listing[Episode])
def add_turns(caller: Asking, session: Named, body: asking.NewTurns) -> Response:
    """Append turns and cut them by topic. Gives the episodes that it touched."""
    turns = [turn.for_store() for turn in body.turns]
    episodes = caller.store.add_turns(session.id, turns, **body.but("turns"))
    return answer(Listing([linked(episode) for episode in episodes]))


@routes.post("/session/episodes", response_model=Episode)
def add_episode(caller: Asking, session: Named, body: asking.NewEpisode) -> Response:
    """Store the turns as exactly one episode."""
    turns = [turn.for_store() for turn in body.turns]
    return answer(linked(caller.store.add_episode(session.id, turns, **body.but("turns"))))


@routes.post("/session/messages", response_model=Listing[Turn])
def add_messages(caller: Asking, session: Named, body: asking.NewMessages) -> Response:
    """Append a framework's messages whole, one turn for each."""
    messages = [message.for_store() for message in body.messages]
    turns = caller.store.add_messages(session.id, messages, **body.but("messages"))
    return answer(Listing([linked_turn(session.id, turn) for turn in turns]))


@routes.patch("/session/turns", response_model=Turn)
def replace_turn(caller: Asking, session: Named, body: asking.TurnChange) -> Response:
    """Give a turn other content."""
    return answer(linked_turn(session.id, caller.store.replace_turn(session.id, **body.but())))


@routes.post("/session/remove-turns", response_model=Forgotten)
def remove_turns(caller: Asking, session: Named, body: asking.TurnIds) -> Response:
    """Forget these turns."""
    return answer(caller.store.remove_turns(session.id, body.turn_ids))


@routes.post("/session/checkpoint", response_model=Episode)
def checkpoint(caller: Asking, session: Named, body: asking.Checkpoint) -> Response:
    """Store a checkpoint record, as an episode that search finds."""
    return answer(linked(caller.store.checkpoint(session.id, **body.but())))


@routes.post("/session/end", response_model=Session)
def end_session(caller: Asking, session: Named) -> Response:
    """Close the session's last episode, and set its `ended_at`."""
    return answer(caller.store.end_session(session.id))


@routes.patch("/session", response_model=Session)
def update_session(caller: Asking, session: Named, body: asking.SessionChange) -> Response:
    """Set what is given. `metadata` is merged in, key by key."""
    return answer(caller.store.update_session(session.id, **body.but()))


@routes.delete("/session", response_model=Forgotten)
def forget_session(caller: Asking, asked: Annotated[asking.Forgetting, Query()]) -> Response:
    """Forget a session."""
    return answer(caller.store.forget(session_id=asked.id, erase=asked.erase))


@routes.patch("/episodes/{id}", response_model=Episode)
def update_episode(caller: Asking, id: str, body: asking.EpisodeChange) -> Response:
    """Merge `metadata` in, key by key, and take out the keys in `remove`."""
    return answer(linked(caller.store.update_episode(id, **body.but())))


@routes.post("/forget", response_model=Forgotten)
def forget(caller: Asking, body: asking.Forget) -> Response:
    """Forget a session, an episode, a project, every turn before a time, or everything."""
    return answer(caller.store.forget(**body.but()))


@upload_routes.post("/import", response_model=IngestReport, openapi_extra=RAW_BODY)
async def import_file(
    caller: Asking, asked: Annotated[asking.Upload, Query()], request: Request
) -> Response:
    """Import the body as a file of this name. Its words are found at once, and vectors follow."""
    with uploads.receiving(asked.name, caller.user_id, asked.project) as upload:
        with upload.path.open("wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        return answer(await run_in_threadpool(uploads.take_in, caller.core, upload))
