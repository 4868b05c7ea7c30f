"""How many episodes there are on each day, under the same filters as a search."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import Any

from episodestore.basics.times import FOREVER_MS, from_ms
from episodestore.core import Core
from episodestore.search.options import checked_filters
from episodestore.search.scope import Scope
from episodestore.search.statement import Statement

# SQLite knows no zones, but in each of them a day begins on a quarter of an hour.
QUARTER_MS = 900_000


def episodes_a_day(core: Core, user_id: str, filters: Mapping[str, Any]) -> list[tuple[date, int]]:
    """In order, with no empty days. An episode counts on the day of its last turn."""
    wanted = checked_filters(core.settings, filters)
    with core.reading_as(user_id) as (db, user_key):
        scope = Scope.of(user_key, wanted)
        episodes = "stored_episodes e WHERE e.user_key = :user"  # one index holds all of this
        if scope.filters:
            episodes = f"""stored_episodes e JOIN stored_sessions s ON s.key = e.session_key
                           WHERE {scope.conditions}"""
        sql = f"""SELECT at - (at % :quarter + :quarter) % :quarter, count(*)
                  FROM (SELECT min(e.latest_at, :last) AS at FROM {episodes}) GROUP BY 1"""
        values = {"quarter": QUARTER_MS, "last": wanted.get("until", FOREVER_MS) - 1}
        quarters = Statement(sql, scope.values | values).rows(db)
    days: Counter[date] = Counter()
    for start, count in quarters:
        days[from_ms(start).astimezone(core.settings.store.zone).date()] += count
    return sorted(days.items())
