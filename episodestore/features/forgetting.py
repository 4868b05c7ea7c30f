"""Forget on request: take turns out of the tables, and then their words out of the file's bytes."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import apsw

from episodestore.basics import arguments
from episodestore.basics.times import FOREVER_MS, now
from episodestore.core import Core
from episodestore.errors import InvalidInputError, StorageError
from episodestore.ingest.editing import refresh_description
from episodestore.records import Forgotten
from episodestore.search.options import read_bounds
from episodestore.storage import episodes, erasing, lookup, scrubbing, sessions, turns, users
from episodestore.storage.turns import LAST_POSITION

log = logging.getLogger(__name__)

# A big user goes in several transactions, so that other writers get their turn.
BATCH_TURNS = 2000


class Loss(NamedTuple):
    """What one session loses."""

    session_key: int
    session_id: str
    title: str | None
    positions: list[int]
    whole_episodes: int
    is_whole: bool


@dataclass(frozen=True)
class Request:
    user_id: str
    session_id: str | None
    episode_id: str | None
    before_ms: int | None
    everything: bool

    @classmethod
    def checked(
        cls,
        core: Core,
        user_id: str,
        session_id: object,
        episode_id: object,
        before: object,
        everything: object,
    ) -> Self:
        is_all = arguments.flag(everything, "everything")
        if is_all + sum(each is not None for each in (session_id, episode_id, before)) != 1:
            raise InvalidInputError(
                "forget takes exactly one of session_id, episode_id, before and everything"
            )
        try:
            before_ms, _ = read_bounds(before, None, now(), core.settings)
        except InvalidInputError as error:  # it is read as `since` is: from its period's start
            raise InvalidInputError(str(error).replace("since", "before", 1)) from None
        return cls(
            user_id,
            None if session_id is None else arguments.identifier(session_id, "session_id"),
            None if episode_id is None else arguments.identifier(episode_id, "episode_id"),
            before_ms,
            is_all,
        )

    def losses(self, db: apsw.Connection, after_session: int = 0) -> Iterator[Loss]:
        """In the order of the sessions' keys."""
        user_key = users.key_of(db, self.user_id)
        first, last = 0, LAST_POSITION
        if self.session_id:
            keys = [lookup.session_key(db, user_key, self.session_id)]
        elif self.episode_id:
            place = episodes.place_of(db, lookup.episode_key(db, user_key, self.episode_id))
            assert place
            keys, first, last = [place.session_key], place.first, place.last
        else:
            keys = sessions.named_after(db, user_key, after_session)
        for key in keys:
            loss = self._loss_of(db, key, first, last)
            if loss.positions or loss.is_whole:
                yield loss

    def _loss_of(self, db: apsw.Connection, key: int, first: int, last: int) -> Loss:
        before = FOREVER_MS if self.before_ms is None else self.before_ms
        session, times = sessions.row(db, key), turns.times(db, key)
        assert session.id is not None
        going = [place for place, at in times.items() if at < before and first <= place <= last]
        staying = times.keys() - going
        spans = episodes.overlapping(db, key, going[0], going[-1]) if going else []
        emptied = sum(not erasing.has_any(span, staying) for span in spans)
        is_whole = not staying and (bool(going) or (session.started_at or 0) < before)
        return Loss(key, session.id, session.title, going, emptied, is_whole)


def forget(
    core: Core,
    user_id: str,
    session_id: object,
    episode_id: object,
    before: object,
    everything: object,
) -> Forgotten:
    request = Request.checked(core, user_id, session_id, episode_id, before, everything)
    return carry_out(core, request)


def preview(core: Core, request: Request) -> list[Loss]:
    with core.database.reading() as db:
        return list(request.losses(db))


def carry_out(core: Core, request: Request) -> Forgotten:
    lost: list[Loss] = []
    is_done = False
    while not is_done:
        with core.database.writing() as db:
            is_done = _remove_some(db, request, lost)
            needs_scrub = scrubbing.is_due(db)
    return Forgotten(
        sessions=sum(loss.is_whole for loss in lost),
        episodes=sum(loss.whole_episodes for loss in lost),
        turns=sum(len(loss.positions) for loss in lost),
        erased=not needs_scrub or _erase(core),
    )


def _remove_some(db: apsw.Connection, request: Request, lost: list[Loss]) -> bool:
    """Adds to `lost`, and returns whether that was all."""
    removed = 0
    for loss in request.losses(db, lost[-1].session_key if lost else 0):
        if removed >= BATCH_TURNS:
            return False
        erasing.forget_turns(db, loss.session_key, loss.positions, refresh_description)
        scrubbing.mark_due(db)
        lost.append(loss)
        removed += len(loss.positions)
    if request.everything and erasing.forget_user(db, request.user_id):
        scrubbing.mark_due(db)
    return True


def _erase(core: Core) -> bool:
    try:
        if scrubbing.scrub(core.database):
            return True
        cause = "another program is in the middle of reading the file"
    except StorageError as error:
        cause = str(error)
    log.warning(
        "The words are gone from every query, but not yet from the disk: %s. "
        "The next `forget`, or `episode-store check --repair`, finishes the erasure.",
        cause,
    )
    return False
