"""The hook: note the transcript first, then read it for as long as the agent can wait."""

import json
import multiprocessing
import os
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from episodestore.basics.arguments import LONGEST_ID, encodable
from episodestore.basics.times import now, to_ms
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.errors import EpisodeStoreError, InvalidInputError, StorageError
from episodestore.ingest import capture, hook_notes
from episodestore.ingest.tally import Tally
from episodestore.storage.database import Database
from episodestore.storage.sources import hooked_transcripts
from episodestore.storage.sources.hooked_transcripts import Call, Transcript

# Of the second that is promised, counted from the start of the process.
SECONDS = 0.8
LOCK_SECONDS = 0.15

# Gemini CLI says AfterAgent and PreCompress.
CHECKPOINT_EVENTS = ("Stop", "SubagentStop", "PreCompact", "AfterAgent", "PreCompress")
END_EVENT = "SessionEnd"


def run(settings: Settings, user_id: str) -> None:
    """Serve the payload on standard input."""
    if not settings.capture.enable_conversation_storage:
        return
    # On a busy machine, importing the formats would otherwise take all of the reader's time.
    import_module("episodestore.readers.dispatch")
    # So far the process has only imported, so its processor time is about its age.
    deadline = time.monotonic() + max(SECONDS - time.process_time(), SECONDS / 4)
    if not (call := _call_of(_read_payload(deadline - LOCK_SECONDS), settings, user_id)):
        return
    transcript = _deliver(settings.store.path, call)
    if transcript and call.wants_text:
        # A thread could not be stopped inside one huge line. What is cut short rolls back.
        processes: Any = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
        reader = processes.Process(target=_read_transcript, args=(settings, transcript))
        reader.start()
        reader.join(max(0, deadline - time.monotonic()))
        reader.kill()
        reader.join()


def report(store: Path, error: Exception) -> None:
    """Keep a failure for `check`, if there is any way to."""
    with suppress(Exception):
        _deliver(store, Call(to_ms(now()), fault=_cause(error)))


def _read_payload(deadline: float) -> dict[str, Any]:
    """Takes the object as soon as it is whole, since not every agent closes the pipe."""
    payloads: list[dict[str, Any]] = []

    def read() -> None:
        data = bytearray()
        with suppress(OSError, RecursionError):
            while not payloads and (piece := os.read(0, 1 << 20)):
                data += piece
                if piece.rstrip().endswith(b"}"):
                    with suppress(ValueError):
                        payloads.append(json.loads(data.decode("utf-8-sig", "replace")))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(max(deadline - time.monotonic(), 0.1))
    if not payloads:
        raise InvalidInputError("its input was not a JSON object")
    return payloads[0]


def _call_of(payload: dict[str, Any], settings: Settings, user_id: str) -> Call | None:
    def text(key: str) -> str | None:
        value = payload.get(key)
        is_usable = isinstance(value, str) and 0 < len(value) <= LONGEST_ID and "\0" not in value
        return encodable(str(value)) if is_usable else None

    event, path, folder = text("hook_event_name"), text("transcript_path"), text("cwd")
    if event and payload.get("transcript_path", False) in (None, ""):
        return None  # the agent keeps no transcript of this session
    if not event or not path:
        raise InvalidInputError("its input lacked hook_event_name or transcript_path")
    wanted = {END_EVENT: settings.capture.auto_store_conversations_on_session_end}
    wanted |= dict.fromkeys(
        CHECKPOINT_EVENTS, settings.capture.auto_store_conversations_on_checkpoint
    )
    return Call(
        at=to_ms(now()),
        user_id=user_id,
        path=encodable(os.path.realpath(Path(folder or "") / Path(path).expanduser())),
        session_id=text("session_id"),
        folder=folder,
        wants_text=wanted.get(event, False),
        ends_session=event == END_EVENT,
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


def _cause(error: Exception) -> str:
    """Only our own messages are sure not to quote the conversation."""
    if isinstance(error, EpisodeStoreError | OSError):
        return encodable(str(error))
    return f"unexpected {type(error).__name__}"
