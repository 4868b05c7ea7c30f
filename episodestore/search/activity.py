"""How many episodes there are on each day, under the same filters as a search."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from typing import Any

from episodestore.basics.times import DAY_MS, FOREVER_MS, day, from_ms
from episodestore.core import Core
from episodestore.search.options import checked_filters
from episodestore.search.scope import Scope
from episodestore.search.statement import Statement


def episodes_a_day(core: Core, user_id: str, filters: Mapping[str, Any]) -> list[tuple[str, int]]:
    """In order, with no empty days. An episode counts on the day of its last turn."""
    wanted = checked_filters(core.settings, filters)
    with core.reading_as(user_id) as (db, user_key):
        scope = Scope.of(user_key, wanted)
        episodes = "stored_episodes e WHERE e.user_key = :user"  # one index holds all of this
        if scope.filters:
            episodes = f"""stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
                           WHERE {scope.conditions}"""
        sql = f"SELECT json_group_array(min(e.latest_at, :last)) FROM {episodes}"
        values = scope.values | {"last": wanted.get("until", FOREVER_MS) - 1}
        ((times,),) = Statement(sql, values).rows(db)
    return list(_by_day(sorted(json.loads(times)), core.settings.store.zone))


def _by_day(times: list[int], zone: tzinfo) -> Iterator[tuple[str, int]]:
    """SQLite knows no zones, and Python is too slow to convert every time."""

    def day_of(at: int) -> str:
        return day(from_ms(at), zone)

    start = 0
    while start < len(times):
        date, beyond = day_of(times[start]), bisect_right(times, times[start] + 2 * DAY_MS)
        end = bisect_right(times, date, start + 1, beyond, key=day_of)
        yield date, end - start
        start = end
