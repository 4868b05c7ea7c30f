"""Forget on request: take turns out of the tables, and then their words out of the file's bytes."""

import logging
from collections.abc import Iterator

import apsw

from episodestore.basics.times import DAY_MS, now, to_ms
from episodestore.core import Core
from episodestore.errors import InvalidInputError, NotFoundError, StorageError
from episodestore.features.forgetting.requests import Loss, Request
from episodestore.ingest.editing import refresh_description
from episodestore.records import Forgotten
from episodestore.storage import erasing, scrubbing, short_ids

__all__ = ["Request", "carry_out", "erase", "expired", "preview", "removals"]

log = logging.getLogger(__name__)

# A big request goes in several transactions, so that other writers get their turn.
BATCH_TURNS = 500


def expired(core: Core) -> Request:
    """Every user's turns that are older than the settings allow."""
    if not (days := core.settings.forgetting.keep_days):
        raise InvalidInputError("nothing expires, because forgetting.keep_days is not set")
    return Request(None, before_ms=to_ms(now()) - round(days * DAY_MS))


def preview(core: Core, request: Request) -> tuple[Request, list[Loss]]:
    """What would go, and the request to carry out if a person agrees to that."""
    with core.database.reading() as db:
        if _is_repeated(db, request):
            return request, []
        request = request.spelled_out(db)
        return request, list(request.losses(db))


def carry_out(core: Core, request: Request, *, erase_now: bool = True) -> Forgotten:
    lost = [loss for some in removals(core, request) for loss in some]
    with core.database.reading() as db:
        is_erased = not scrubbing.is_due(db)
    return Forgotten(
        sessions=sum(loss.is_whole for loss in lost),
        episodes=sum(loss.whole_episodes for loss in lost),
        turns=sum(len(loss.positions) for loss in lost),
        erased=is_erased or (erase_now and erase(core)),
    )


def removals(core: Core, request: Request) -> Iterator[list[Loss]]:
    """Hide the turns from every query, and yield what each transaction took."""
    reached, is_done = 0, False
    while not is_done:
        with core.database.writing_a_step() as db:
            if _is_repeated(db, request):
                return
            lost, is_done = _remove_some(db, request, reached)
        if lost:
            reached = lost[-1].session_key
            yield lost


def erase(core: Core) -> bool:
    """Finish whatever erasure is due. Where that fails, it warns and returns False."""
    try:
        if scrubbing.scrub(core.database):
            return True
        cause = "another program is in the middle of reading the file"
    except StorageError as error:
        cause = str(error)
    log.warning(
        "The words are gone from every query, but not yet from the disk: %s. "
        "`episode-store erase`, the daemon or the next `forget` finishes the erasure.",
        cause,
    )
    return False


def _is_repeated(db: apsw.Connection, request: Request) -> bool:
    """Whether what it names is forgotten already, so that only its erasure can be meant."""
    if not request.kind or not scrubbing.is_due(db):
        return False
    try:
        request.named(db)
    except NotFoundError:
        return short_ids.was_forgotten(db, request.user_key(db), request.name)
    return False


def _remove_some(db: apsw.Connection, request: Request, reached: int) -> tuple[list[Loss], bool]:
    """What went from the sessions after the one `reached`, and whether that was all."""
    names = (request.name, request.named(db).id) if request.kind else ()
    lost: list[Loss] = []
    removed = 0
    for loss in request.losses(db, reached):
        if removed >= BATCH_TURNS:
            return lost, False
        erasing.forget_turns(db, loss.session_key, loss.positions, refresh_description)
        lost.append(loss)
        removed += len(loss.positions)
    for name in names:
        short_ids.mark_forgotten(db, request.user_key(db), name)
    if request.everything and request.user_id:
        erasing.forget_user(db, request.user_id)
    return lost, True
