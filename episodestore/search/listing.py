"""List episodes and sessions by time, under the same filters as a search."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args

import apsw

from episodestore.basics import arguments
from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.core import Core
from episodestore.records import Episode, Session
from episodestore.search.options import checked_filters
from episodestore.search.scope import SESSION_FILTERS, Scope
from episodestore.search.statement import Statement, section
from episodestore.storage import lookup
from episodestore.storage import sessions as stored_sessions

# These need no episode, so a session that has none can pass them.
OF_A_SESSION = {*SESSION_FILTERS, "exclude_session", "kind", "format", "reach_kinds"}
# Up to this many episodes, sorting them is quicker than going back in time until enough pass.
MOST_SORTED = 2000

Order = Literal["started", "active"]
# Each as an index has it.
TIMES = {"started": "s.started_at", "active": "coalesce(s.active_at, s.started_at)"}
CURSOR = re.compile(r"(?s)(?P<started>-?\d{1,16}):(?P<active>-?\d{1,16}):(?P<id>.+)")


def recent(
    core: Core, user_id: str, limit: object, filters: Mapping[str, Any], reach: Reach = EVERYTHING
) -> list[Episode]:
    count = arguments.whole_number(limit, "limit", least=0)
    wanted = checked_filters(core.settings, filters) | reach.filters
    with core.reading_as(user_id) as (db, user_key):
        return [lookup.episode(db, k) for k in newest_keys(db, Scope.of(user_key, wanted), count)]


def newest_keys(db: apsw.Connection, scope: Scope, limit: int) -> list[int]:
    """Of episodes, by their latest turns."""
    episodes = scope.keys
    if SESSION_FILTERS.isdisjoint(scope.filters) or scope.count(db, MOST_SORTED) == MOST_SORTED:
        episodes = f"""SELECT e.key FROM stored_episodes e INDEXED BY episodes_by_time
                       CROSS JOIN stored_sessions s ON s.key = e.session_key
                       WHERE e.user_key = :user AND {scope.conditions}"""
    order = "ORDER BY e.latest_at DESC, e.session_key DESC, e.first_position DESC LIMIT :limit"
    statement = Statement(f"{episodes}\n{order}", scope.values | {"limit": limit})
    return [key for (key,) in statement.rows(db)]


def sessions(
    core: Core,
    user_id: str,
    filters: Mapping[str, Any],
    reach: Reach = EVERYTHING,
    *,
    limit: object = None,
    after: object = None,
    order: object = "started",
) -> list[Session]:
    """The newest first. A session passes when one of its episodes does."""
    wanted = checked_filters(core.settings, filters) | reach.filters
    by = arguments.one_of(order, "order", get_args(Order))
    count = -1 if limit is None else arguments.whole_number(limit, "limit", least=0)
    with core.reading_as(user_id) as (db, user_key):
        scope = Scope.of(user_key, wanted)
        at, conditions, values = TIMES[by], list(_session_conditions(scope)), {"limit": count}
        if after is not None:
            conditions.append(f"{at} <= :after_at AND ({at} < :after_at OR s.key < :after_key)")
            values |= _place_of(db, user_key, after, by)
        sql = f"""{lookup.SESSIONS} WHERE {" AND ".join(conditions)}
                  ORDER BY {at} DESC, s.key DESC LIMIT :limit"""
        return lookup.as_sessions(Statement(sql, scope.values | values).rows(db))


def _place_of(db: apsw.Connection, user_key: int, cursor: object, by: Order) -> dict[str, int]:
    """Where its session is gone, those of the same millisecond are repeated rather than missed."""
    if not (parts := CURSOR.fullmatch(arguments.text(cursor, "after"))):
        raise arguments.wrong("after", "the `cursor` of a session", cursor)
    key = stored_sessions.find(db, user_key, parts["id"])
    return {"after_at": int(parts[by]), "after_key": key or 1 << 62}


def _session_conditions(scope: Scope) -> Iterator[str]:
    yield "s.user_key = :user AND s.id IS NOT NULL"
    yield from (section("filters", name) for name in scope.filters if name in OF_A_SESSION)
    if others := [section("filters", name) for name in scope.filters if name not in OF_A_SESSION]:
        conditions = "\nAND ".join(["e.session_key = s.key", *others])
        yield f"EXISTS (SELECT 1 FROM stored_episodes e WHERE {conditions})"
