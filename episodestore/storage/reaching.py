"""A reach, as a condition on a session `s`."""

import json

import apsw

from episodestore.basics.reach import KINDS, Reach

# `search/sql/filters.sql` has the same two, in the form that lets a search use their indexes.
WITHIN = """(:reach_kinds IS NULL OR s.kind IN (SELECT value FROM json_each(:reach_kinds)))
    AND (:reach_projects IS NULL OR s.project IN (SELECT value FROM json_each(:reach_projects)))"""


def values(reach: Reach) -> dict[str, str | None]:
    limits = {name: json.dumps(value) for name, value in reach.filters.items()}
    return {name: limits.get(name) for name in ("reach_kinds", "reach_projects")}


def filters(db: apsw.Connection, user_key: int, reach: Reach) -> dict[str, list[str]]:
    """Without a limit on kinds that hides nothing, since a search with no filter is quicker."""
    limits = reach.filters
    hides_some = """SELECT 1 FROM stored_sessions
                    WHERE user_key = ? AND kind IN (SELECT value FROM json_each(?)) LIMIT 1"""
    hidden = json.dumps([kind for kind in KINDS if kind not in reach.kinds])
    if "reach_kinds" in limits and not db.execute(hides_some, (user_key, hidden)).get:
        del limits["reach_kinds"]
    return limits
