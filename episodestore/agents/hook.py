"""The hook: note the transcript, then read it or recall, for as long as the agent can wait."""

import os
import time
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from episodestore.agents import protocol
from episodestore.agents.hurrying import best_by, started_at
from episodestore.agents.protocol import Payload
from episodestore.agents.recall import Asker, Recalled
from episodestore.agents.recall.subjects import has_a_subject
from episodestore.agents.recall.told import Told
from episodestore.basics.arguments import encodable
from episodestore.basics.reach import Reach
from episodestore.basics.times import now, to_ms
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError, InvalidInputError, StorageError
from episodestore.ingest import hook_notes
from episodestore.readers.projects import project_of
from episodestore.storage.database import Database
from episodestore.storage.sources import hooked_transcripts
from episodestore.storage.sources.hooked_transcripts import Call, Transcript

# Of the second that is promised, counted from the start of the process.
SECONDS = 0.8
LOCK_SECONDS = 0.15
LEAVING_SECONDS = 0.25  # to stop the worker, answer and exit
START_SECONDS = 2.5  # a brief has one chance, so on a busy machine it may take longer than a prompt


def run(settings: Settings, user_id: str, reach: Reach | None) -> str:
    """Serve the payload on standard input. With a reach, returns what to print, if anything."""
    captures = settings.capture.enable_conversation_storage
    if not captures and not reach:
        return ""
    payload = protocol.read_payload(_capture_deadline() - LOCK_SECONDS)
    if captures:
        try:
            _capture(settings, user_id, payload)
        except Exception as error:  # recall needs no transcript, and writes nothing to the store
            report(settings.store.path, error)
    return _answer(settings, user_id, reach, payload) if reach else ""


def report(store: Path, error: Exception) -> None:
    """Keep a failure for `check`, if there is any way to."""
    with suppress(Exception):
        _deliver(store, Call(to_ms(now()), fault=_cause(error)))


def _capture(settings: Settings, user_id: str, payload: Payload) -> None:
    if not (call := _call_of(payload, settings, user_id)):
        return
    if (transcript := _deliver(settings.store.path, call)) and call.wants_text:
        # On a busy machine, importing would otherwise take all of the reader's time.
        for module in ("ingest.capture", "readers.dispatch"):
            import_module(f"episodestore.{module}")
        best_by(_capture_deadline(), partial(_read_transcript, settings, transcript))


def _capture_deadline() -> float:
    """By processor time, which is about the process's age: a busy machine must still store."""
    return time.monotonic() + max(SECONDS - time.process_time(), SECONDS / 4)


def _call_of(payload: Payload, settings: Settings, user_id: str) -> Call | None:
    event, path = payload.event, payload.transcript
    if event and payload.keeps_no_transcript:
        return None
    if not event or not path:
        raise InvalidInputError("its input lacked hook_event_name or transcript_path")
    capture = settings.capture
    wanted = dict.fromkeys(protocol.END_EVENTS, capture.auto_store_conversations_on_session_end)
    wanted |= dict.fromkeys(
        protocol.CHECKPOINT_EVENTS, capture.auto_store_conversations_on_checkpoint
    )
    return Call(
        at=to_ms(now()),
        user_id=user_id,
        path=path,
        session_id=payload.session_id,
        folder=payload.folder,
        wants_text=wanted.get(event, False),
        ends_session=event in protocol.END_EVENTS,
    )


def _deliver(store: Path, call: Call) -> Transcript | None:
    try:
        database = Database(store, LOCK_SECONDS, may_migrate=False)
        with closing(database), database.writing() as db:
            return hooked_transcripts.record(db, call)
    except StorageError:
        hook_notes.leave(store, call)
        return None


def _read_transcript(settings: Settings, transcript: Transcript) -> None:
    from episodestore.ingest import capture
    from episodestore.ingest.tally import Tally

    try:
        patience = replace(settings.store, lock_timeout_seconds=SECONDS)
        with closing(Core(replace(settings, store=patience))) as core:
            for _ in capture.capture(core, transcript, Tally()):
                pass
            # With no daemon and no server, the next hook may be all that ever comes.
            for _ in capture.catch_up(core):
                pass
    except Exception as error:
        report(settings.store.path, error)


def _answer(settings: Settings, user_id: str, reach: Reach, payload: Payload) -> str:
    wanted = dict.fromkeys(protocol.START_EVENTS, settings.recall.at_start)
    is_worth_a_search = settings.recall.on_prompt and has_a_subject(payload.prompt)
    wanted |= dict.fromkeys(protocol.PROMPT_EVENTS, is_worth_a_search)
    if not wanted.get(payload.event or "") or not settings.store.path.exists():
        return ""
    conversation = payload.session_id or payload.transcript
    told = Told(settings.store.path, user_id, conversation) if conversation else None
    project = project_of(payload.folder or str(Path.cwd()))
    asker = Asker(user_id, reach, project, payload.session_id, told.marks() if told else set())
    least = START_SECONDS if payload.event in protocol.START_EVENTS else 0
    deadline = started_at() + max(settings.recall.seconds, least) - LEAVING_SECONDS
    recall = partial(_recall, settings, asker, payload)
    if payload.event in protocol.START_EVENTS:
        recalled = best_by(deadline, recall)
    else:
        recalled = best_by(deadline, partial(recall, with_model=True), recall)
    if not recalled or not recalled.text:
        return ""
    if told:
        told.add(recalled.marks)
    return payload.answer(recalled.text)


def _recall(
    settings: Settings, asker: Asker, payload: Payload, *, with_model: bool = False
) -> Recalled | None:
    os.environ["HF_HUB_OFFLINE"] = "1"  # a hook never starts a download
    try:
        with closing(Database(settings.store.path, LOCK_SECONDS, may_migrate=False)) as database:
            core = Core(settings, database)
            with core.reading_as(asker.user_id) as (db, user_key):
                own = hooked_transcripts.stored_id(
                    db, user_key, payload.session_id, payload.transcript
                )
            asker = asker._replace(session_id=own or asker.session_id)
            if payload.event in protocol.START_EVENTS:
                from episodestore.agents.recall.start import for_start

                return for_start(core, asker, has_lost_context=payload.has_lost_context)
            from episodestore.agents.recall.prompt import by_model_if_ready, for_prompt

            if with_model:
                return by_model_if_ready(core, asker, payload.prompt)
            return for_prompt(core, asker, payload.prompt, "keyword")
    except Exception as error:
        report(settings.store.path, error)
        return None


def _cause(error: Exception) -> str:
    """Only our own messages are sure not to quote the conversation."""
    if isinstance(error, EpisodeStoreError | OSError):
        return encodable(str(error))
    return f"unexpected {type(error).__name__}"
