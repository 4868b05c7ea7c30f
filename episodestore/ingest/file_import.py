"""Read one file into the store, a batch at a time, and record what became of it."""

import logging
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import apsw

from episodestore.basics.arguments import encodable
from episodestore.basics.conversations import Conversation
from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.errors import InvalidInputError, StorageError, UnreadableError
from episodestore.ingest.conversation_import import ConversationImport
from episodestore.ingest.overlooked import read_marking
from episodestore.ingest.preparing import prepare
from episodestore.ingest.sources import OfferedFile, reason_to_skip, signature_of
from episodestore.ingest.tally import Tally
from episodestore.readers.interface import (
    Bookmark,
    Finding,
    Notice,
    PassedOver,
    ReadOptions,
    Resumed,
)
from episodestore.readers.revisions import REVISION
from episodestore.records import FileNote
from episodestore.storage import keyword_rows, users
from episodestore.storage.digests import digest
from episodestore.storage.sources import files
from episodestore.storage.sources.files import FileState, Status
from episodestore.text.cleaning import Cleaner

log = logging.getLogger(__name__)

# A transaction of this size holds the write lock for about a tenth of a second.
BATCH_MESSAGES = 500
BATCH_CHARACTERS = 500_000
# Describing takes longer than storing, so a batch of more messages leaves it to the pending step.
DESCRIBED_AT_ONCE = 128
# For a caller with a deadline, which loses the step that it is in.
SHORT_STEP_BYTES = 64_000
SHORT_STEP_SECONDS = 0.05


def read_options(
    settings: Settings, root: Path | None = None, *, in_short_steps: bool = False
) -> ReadOptions:
    ingest, chunk_bytes = settings.ingest, SHORT_STEP_BYTES if in_short_steps else None
    return ReadOptions(
        settings.store.zone,
        ingest.date_order,
        ingest.subagents,
        root,
        chunk_bytes,
        hide_secrets=Cleaner(settings).text,
    )


class FileImport:
    def __init__(
        self, core: Core, source: OfferedFile, tally: Tally, *, in_short_steps: bool = False
    ) -> None:
        self._core = core
        self._source = source
        self._tally = tally
        self._in_short_steps = in_short_steps
        self._conversations: ConversationImport | None = None  # once the user has a key
        self._state = FileState(source.name, revision=REVISION)
        self._failures: list[str] = []
        self._skips: list[str] = []
        self._has_conversations = False
        self._has_news = False
        self._describes_later = False
        # A file is read afresh when a setting that shapes its reading changes.
        settings = core.settings
        self._settings = digest(repr((settings.ingest, settings.store.timezone, source.project)))

    def steps(self, *, retry: bool = False, afresh: bool = False) -> Iterator[None]:
        """Yield after each commit. The caller may stop there, and a later import carries on.

        `retry` reads an unchanged file again if it had faults; `afresh` ignores all earlier work.
        """
        if not afresh:
            self._state = self._recorded_state()
        signature = None
        try:
            status = self._source.path.stat()
            signature = self._signature()
            if signature == self._state.signature and not (retry and self._state.error):
                self._tally.files["unchanged"] += 1
                return
            yield from self._read(status, signature)
        except PassedOver as reason:
            self._tally.skipped.append(FileNote(self._source.name, str(reason)))
            self._commit([], "skipped", str(reason), signature)
        except UnreadableError as error:
            self._fail(str(error), signature)
        except OSError as error:
            self._fail(error.strerror or str(error), None)
        except (StorageError, MemoryError):
            raise
        except Exception as error:  # a fault of ours with one file must not stop the others
            log.debug("Reading %s failed", self._source.name, exc_info=True)
            self._state = self._recorded_state()
            self._fail(f"unexpected {type(error).__name__} while reading it", signature)
        yield

    def is_due(self) -> bool:
        """Whether the file is there, and has changed since it was last read to its end."""
        try:
            return self._signature() != self._recorded_state().signature
        except OSError:
            return False

    def _recorded_state(self) -> FileState:
        with self._core.reading_as(self._source.user_id) as (db, user_key):
            state = files.get(db, user_key, self._source.name)
        if not state.format and state.revision < REVISION:  # older readers made nothing of it
            return FileState(state.path, revision=REVISION)
        return state

    def _read(self, status: os.stat_result, signature: str) -> Iterator[None]:
        source, settings = self._source, self._core.settings
        if source.path.is_dir():
            os.listdir(source.path)  # noqa: PTH208 (raises the reason why it was not entered)
        if reason := reason_to_skip(source, status, settings):
            raise PassedOver(reason)
        options = read_options(settings, source.root, in_short_steps=self._in_short_steps)
        options = replace(options, is_local=source.is_local)
        saved = self._state.bookmark
        bookmark = (
            Bookmark(saved["reader"]) if saved and saved["settings"] == self._settings else None
        )
        undated = datetime.fromtimestamp(status.st_mtime, UTC)
        batch: list[Finding] = []
        messages = characters = 0
        began = time.monotonic()
        try:
            for finding in read_marking(self._core, source, options, bookmark):
                is_full = messages >= BATCH_MESSAGES or characters >= BATCH_CHARACTERS
                # A bookmark is committed together with the part before it.
                is_over = is_full and isinstance(finding, Conversation)
                if self._in_short_steps and batch and isinstance(batch[-1], Bookmark):
                    is_late = time.monotonic() > began + SHORT_STEP_SECONDS
                    is_over |= is_late or characters >= SHORT_STEP_BYTES / 2
                if is_over:
                    self._commit(batch, "pending")
                    batch, messages, characters = [], 0, 0
                    yield
                    began = time.monotonic()
                if isinstance(finding, Conversation):
                    messages += len(finding.messages)
                    characters += sum(len(message.content) for message in finding.messages)
                    finding = self._prepared(finding, undated)
                    if isinstance(finding, Conversation) and finding.messages:
                        undated = finding.messages[-1].timestamp or undated
                batch.append(finding)
        except UnreadableError:
            self._commit(batch, "pending")  # what could be read is kept
            raise
        self._commit(batch, "done", signature=signature)

    def _prepared(self, conversation: Conversation, undated: datetime) -> Conversation | Notice:
        tell = partial(self._take_note, "note")
        try:
            return prepare(conversation, self._core.cleaner, undated, tell)
        except InvalidInputError as error:
            return _failure(conversation, error)

    def _commit(
        self,
        batch: list[Finding],
        status: Status,
        error: str | None = None,
        signature: str | None = None,
    ) -> None:
        state = self._state
        messages = sum(len(each.messages) for each in batch if isinstance(each, Conversation))
        # No pending step follows a hook's short steps.
        self._describes_later = messages > DESCRIBED_AT_ONCE and not self._in_short_steps
        added_before = self._tally.turns["added"]
        is_bulk = self._describes_later and status == "pending"
        indexing = keyword_rows.in_bulk if is_bulk else keyword_rows.gathered
        with self._core.database.writing() as db, indexing(db):
            user_key = users.ensure(db, self._source.user_id)
            self._conversations = self._conversations or ConversationImport(
                self._core, self._source, self._tally, user_key, old_format=state.format
            )
            for finding in batch:
                self._apply(db, self._conversations, finding)
            if status == "done":
                status, error = self._verdict()
            state.status, state.error, state.signature = (
                status,
                error and encodable(error),
                signature,
            )
            files.put(db, user_key, state)
        self._has_news |= self._tally.turns["added"] > added_before
        if status != "pending":
            done = "added" if self._has_news else "unchanged"
            self._tally.files[done if status == "done" else status] += 1

    def _apply(
        self, db: apsw.Connection, conversations: ConversationImport, finding: Finding
    ) -> None:
        match finding:
            case Resumed():
                assert self._state.bookmark
                conversations.threads.resume(self._state.bookmark["store"])
                self._has_conversations = self._state.format is not None
            case Bookmark(state):
                store = conversations.threads.save(db)
                self._state.bookmark = {"reader": state, "store": store, "settings": self._settings}
            case Conversation():
                try:
                    conversations.add(db, finding, describe_later=self._describes_later)
                except InvalidInputError as error:
                    self._apply(db, conversations, _failure(finding, error))
                else:
                    self._has_conversations = True
                    self._state.format = finding.format
            case Notice(kind, reason):
                self._take_note(kind, reason)

    def _take_note(self, kind: str, reason: str) -> None:
        note = FileNote(self._source.name, reason)
        if kind == "note":
            self._tally.notes.append(note)
            return
        self._tally.conversations[kind] += 1
        (self._tally.errors if kind == "failed" else self._tally.skipped).append(note)
        (self._failures if kind == "failed" else self._skips).append(reason)

    def _verdict(self) -> tuple[Status, str | None]:
        if self._failures:
            more = f" (and {len(self._failures) - 1} more)" if self._failures[1:] else ""
            return "done" if self._has_conversations else "failed", self._failures[0] + more
        if self._has_conversations:
            return "done", None
        if not self._skips:
            self._skips.append("it holds no conversation")
            self._tally.skipped.append(FileNote(self._source.name, self._skips[0]))
        return "skipped", self._skips[0]

    def _fail(self, cause: str, signature: str | None) -> None:
        self._tally.errors.append(FileNote(self._source.name, cause))
        self._commit([], "failed", cause, signature)

    def _signature(self) -> str:
        return f"{signature_of(self._source.path)} {self._settings}"


def _failure(conversation: Conversation, error: InvalidInputError) -> Notice:
    return Notice("failed", f"conversation {conversation.id or 'without an id'}: {error}")
