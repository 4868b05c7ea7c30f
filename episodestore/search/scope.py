"""The episodes that a search may return, as conditions in SQL."""

from dataclasses import dataclass, replace
from typing import Any, Self

import apsw

from episodestore.search.any_case import patterns_for
from episodestore.search.statement import Statement, renamed, section
from episodestore.storage import users

# The filters that vec0 can apply by itself, from columns beside its bits.
VEC0_FILTERS = ("project", "since")
SESSION_FILTERS = {"project", "session_id", "named_sessions", "reach_projects"}
# It takes few episodes away, so it is cheaper to apply it afterwards.
LOOSE_FILTER = "exclude_session"


@dataclass(frozen=True)
class Scope:
    """`filters` are sections of `sql/filters.sql`; `values` are the parameters that they take."""

    filters: tuple[str, ...]
    values: dict[str, Any]
    # Within the time that the query names, `since` and `until` are other parameters.
    aliases: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, user_key: int, filters: dict[str, Any]) -> Self:
        names = tuple(name for name in filters if name != "until")
        values = filters | {"user": user_key}
        for name in filters.keys() & {"speaker", "mentions"}:
            values |= patterns_for(name, filters[name])
        return cls(names, values)

    def within_period(self, since: int, until: int) -> Self:
        since = max(since, self.values.get("since", since))
        until = min(until, self.values.get("until", until))
        return replace(
            self,
            filters=tuple(dict.fromkeys([*self.filters, "since"])),
            values=self.values | {"period_since": since, "period_until": until},
            aliases=(("since", "period_since"), ("until", "period_until")),
        )

    def within_sessions(self, session_keys: list[int]) -> Self:
        values = self.values | {"named_sessions": session_keys}
        return replace(self, filters=(*self.filters, "named_sessions"), values=values)

    def value_of(self, parameter: str) -> Any:
        return self.values[dict(self.aliases).get(parameter, parameter)]

    @property
    def is_loose(self) -> bool:
        """Whether it holds all of the user's episodes, or nearly."""
        return set(self.filters) <= {LOOSE_FILTER}

    @property
    def conditions(self) -> str:
        # A time that a query names is mostly shorter than a project, so its index is the better.
        narrowing = (
            SESSION_FILTERS - {"project", "reach_projects"} if self.aliases else SESSION_FILTERS
        )
        user = "user_by_session" if narrowing.intersection(self.filters) else "user"
        sql = "\nAND ".join(section("filters", name) for name in (user, *self.filters))
        return renamed(sql, dict(self.aliases))

    @property
    def keys(self) -> str:
        return section("candidates", "scope", filters=self.conditions)

    def finder(self, name: str, *, is_exact: bool) -> str:
        """A section of `sql/candidates.sql`, kept within this scope."""
        tight = [each for each in self.filters if is_exact or each != LOOSE_FILTER]
        in_vec0 = [f"vec0_{each}" if each in VEC0_FILTERS else "vec0_in_scope" for each in tight]
        parts = {
            "vector_filters": dict.fromkeys(in_vec0),
            "keyword_filters": {"fts_in_scope": None} if tight else {},
        }
        filled = {
            part: "\n".join(
                section("candidates", each, scope=self.keys, filters=self.conditions)
                for each in names
            )
            for part, names in parts.items()
        }
        return renamed(section("candidates", name, scope=self.keys, **filled), dict(self.aliases))

    def matching(self, expression: str, limit: int, order: str = "ASC") -> Statement:
        """The keys of episodes within it that match a query of FTS5."""
        first, last = users.episode_key_range(self.values["user"])
        within = section("candidates", "fts_in_scope", filters=self.conditions)
        sql = f"""SELECT rowid FROM episodes_fts(:match) WHERE rowid BETWEEN :first AND :last
                  {within if self.filters else ""} ORDER BY rowid {order} LIMIT :limit"""
        values = {"match": expression, "first": first, "last": last, "limit": limit}
        return Statement(sql, self.values | values)

    def passing(self, db: apsw.Connection, keys: list[int]) -> set[int]:
        """Those of the episodes that are within it."""
        sql = section("candidates", "passing", filters=self.conditions)
        return {key for (key,) in Statement(sql, self.values | {"tested": keys}).rows(db)}

    def count(self, db: apsw.Connection, at_most: int) -> int:
        if self.is_loose:
            return min(at_most, users.episode_count(db, self.values["user"]))
        sql = f"SELECT count(*) FROM ({self.keys} LIMIT :at_most)"
        return int(Statement(sql, self.values | {"at_most": at_most}).rows(db)[0][0])

    def excluded_episodes(self, db: apsw.Connection) -> int:
        if LOOSE_FILTER not in self.filters:
            return 0
        other = Scope.of(self.values["user"], {"session_id": self.values[LOOSE_FILTER]})
        return other.count(db, at_most=1 << 31)
