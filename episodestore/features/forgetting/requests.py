"""What a caller wants forgotten, and which turns that comes to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import apsw

from episodestore.basics import arguments
from episodestore.basics.times import FOREVER_MS, now
from episodestore.core import Core
from episodestore.errors import InvalidInputError
from episodestore.search.options import read_bounds
from episodestore.storage import episodes, erasing, sessions, short_ids, turns, users
from episodestore.storage.turns import LAST_POSITION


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
    user_id: str | None  # None is every user, which only retention asks for
    kind: short_ids.Kind | None = None
    name: str = ""  # the id of that session or episode, as it was given
    whole_id: str | None = None  # what a person has seen that name stand for
    project: str | None = None
    before_ms: int | None = None
    everything: bool = False

    @classmethod
    def checked(
        cls,
        core: Core,
        user_id: str,
        session_id: object,
        episode_id: object,
        project: object,
        before: object,
        everything: object,
    ) -> Self:
        is_all = arguments.flag(everything, "everything")
        if (
            is_all + sum(each is not None for each in (session_id, episode_id, project, before))
            != 1
        ):
            raise InvalidInputError(
                "forget takes exactly one of session_id, episode_id, project, before and everything"
            )
        if session_id is not None:
            return cls(user_id, "session", arguments.identifier(session_id, "session_id"))
        if episode_id is not None:
            return cls(user_id, "episode", arguments.identifier(episode_id, "episode_id"))
        if project is not None:
            if not (text := arguments.optional_text(project, "project")):
                raise arguments.wrong("project", "the name of a project", project)
            return cls(user_id, project=core.cleaner.text(text))
        try:
            before_ms, _ = read_bounds(before, None, now(), core.settings)
        except InvalidInputError as error:  # it is read as `since` is: from its period's start
            raise InvalidInputError(str(error).replace("since", "before", 1)) from None
        return cls(user_id, before_ms=before_ms, everything=is_all)

    def user_key(self, db: apsw.Connection) -> int:
        return users.key_of(db, self.user_id or "")

    def spelled_out(self, db: apsw.Connection) -> Self:
        """For showing to a person, who may therefore shorten any id."""
        if not self.kind:
            return self
        return replace(
            self, whole_id=short_ids.resolve(db, self.user_key(db), self.name, self.kind).id
        )

    def named(self, db: apsw.Connection) -> short_ids.Named:
        assert self.kind
        name = self.whole_id or self.name
        return short_ids.resolve_unseen(db, self.user_key(db), name, self.kind)

    def losses(self, db: apsw.Connection, after_session: int = 0) -> Iterator[Loss]:
        """In the order of the sessions' keys."""
        keys: Iterable[int]
        first, last = 0, LAST_POSITION
        if self.kind == "session":
            keys = [self.named(db).key]
        elif self.kind == "episode":
            place = episodes.place_of(db, self.named(db).key)
            assert place
            keys, first, last = [place.session_key], place.first, place.last
        else:
            user_key = None if self.user_id is None else self.user_key(db)
            keys = erasing.sessions_to_thin(db, user_key, self.project, self._limit, after_session)
        for key in keys:
            loss = self._loss_of(db, key, first, last)
            if loss.positions or loss.is_whole:
                yield loss

    @property
    def _limit(self) -> int:
        return FOREVER_MS if self.before_ms is None else self.before_ms

    def _loss_of(self, db: apsw.Connection, key: int, first: int, last: int) -> Loss:
        before, session, times = self._limit, sessions.row(db, key), turns.times(db, key)
        assert session.id is not None
        going = [place for place, at in times.items() if at < before and first <= place <= last]
        staying = times.keys() - going
        spans = episodes.overlapping(db, key, going[0], going[-1]) if going else []
        emptied = sum(not erasing.has_any(span, staying) for span in spans)
        is_whole = not staying and (bool(going) or (session.started_at or 0) < before)
        return Loss(key, session.id, session.title, going, emptied, is_whole)
