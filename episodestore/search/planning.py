"""Plan a query: choose the ways of finding candidates, and fill in the statement's values."""

from collections.abc import Sequence
from textwrap import indent
from typing import TYPE_CHECKING, Any

import apsw

from episodestore.basics.times import DAY_MS, to_ms
from episodestore.config.settings import SearchSettings
from episodestore.search import weighing
from episodestore.search.options import Options
from episodestore.search.query import Query
from episodestore.search.scope import Scope
from episodestore.search.statement import Statement, section, whole
from episodestore.search.weighing import WeighedTerm
from episodestore.storage import users, vector_rebuilding
from episodestore.storage.digests import digest
from episodestore.storage.keyword_index import COLUMN_WEIGHTS
from episodestore.text.periods import Ordinal, Period

if TYPE_CHECKING:
    from episodestore.search.packed import PackedEpisodes

# How far finding the whole query in one place lifts a match. A word or two may be there by chance.
QUOTATION_LIFT, CHANCE_LIFT = 0.52, 0.3
# With no keywords beside it, a cosine is scaled so that unrelated text still has low relevance.
LONE_VECTOR_WEIGHT = 0.78

# Up to this many episodes, scoring them all is as quick as choosing among them.
MOST_SCORED_EXACTLY = 1000
MOST_READ = 30  # episodes whose passages have a say in the order
CHOSEN_COUNT = 40  # from packs, by words and meaning together
NEAREST_COUNT = 60
WORDED_COUNT = 60
NEWEST_COUNT = 200
RECENCY_LEADS = 0.5  # above this weight, a weak new match may beat the strongest old one
MOST_RARE_EPISODES = 3000
VEC0_MOST_K = 4096
# The most episodes of an excluded session that are fetched and then thrown away.
MOST_DISCARDED = 20


def plan(
    db: apsw.Connection,
    user_key: int,
    query: Query,
    terms: Sequence[WeighedTerm],
    options: Options,
    settings: SearchSettings,
    packed: "PackedEpisodes | None",
) -> Statement:
    """The part of a statement that defines `shortlisted`."""
    scope = Scope.of(user_key, options.filters)
    values = _values(user_key, query, terms, options, settings) | scope.values
    named, days_off = None, "days_off_nothing"
    if query.time and isinstance(query.time.when, Period):
        since, until = to_ms(query.time.when.start), to_ms(query.time.when.end)
        named, days_off = scope.within_period(since, until), "days_off_period"
        values |= named.values | {"named_since": since, "named_until": until}
    elif query.time and isinstance(query.time.when, Ordinal):
        named = scope.within_sessions(_sessions_by_order(db, scope, query.time.when, options))
        days_off = "days_off_sessions"
        values |= named.values
    if named and query.is_only_about_time:
        return Statement(whole("period", filters=named.conditions), values)

    if packed and packed.episode_count > MOST_SCORED_EXACTLY + 4 * options.top_k:
        values["chosen"] = _from_packs(packed, scope, named, query, terms, options, values)
        finders = {"chosen": section("candidates", "chosen")}
        return Statement(_ranking(finders, scope, days_off, words="given"), values)

    discarded = scope.excluded_episodes(db)
    is_exact = discarded > MOST_DISCARDED
    more = 2 * options.top_k + (0 if is_exact else discarded)
    values |= {
        "nearest_count": NEAREST_COUNT + more,
        "worded_count": WORDED_COUNT + more,
        "newest_count": NEWEST_COUNT + more,
    }
    names = _choose_finders(db, scope, query, options)
    finders = {name: scope.finder(name, is_exact=is_exact) for name in names}
    if named and names != ["everything"]:
        for name in _choose_finders(db, named, query, options):
            finders[f"{name}_then"] = named.finder(name, is_exact=is_exact)
        if "everything_then" not in finders and query.is_broad:
            finders["newest_then"] = named.finder("newest", is_exact=is_exact)
    return Statement(_ranking(finders, scope, days_off), values)


def plan_for_all(
    user_key: int,
    query: Query,
    terms: Sequence[WeighedTerm],
    options: Options,
    settings: SearchSettings,
    named_sessions: list[int],
) -> Statement:
    """For candidates that were found and filtered elsewhere: every episode is scored."""
    scope = Scope.of(user_key, {})
    values = _values(user_key, query, terms, options, settings) | scope.values
    if query.is_only_about_time:
        return Statement(whole("period", filters=scope.conditions), values)
    days_off = "days_off_nothing"
    if query.time and isinstance(period := query.time.when, Period):
        days_off = "days_off_period"
        values |= {"named_since": to_ms(period.start), "named_until": to_ms(period.end)}
    elif query.time:
        days_off, values["named_sessions"] = "days_off_sessions", named_sessions
    finders = {"everything": scope.finder("everything", is_exact=True)}
    return Statement(_ranking(finders, scope, days_off), values)


def _from_packs(
    packed: "PackedEpisodes",
    scope: Scope,
    named: Scope | None,
    query: Query,
    terms: Sequence[WeighedTerm],
    options: Options,
    values: dict[str, Any],
) -> list[tuple[int, float, bool]]:
    """The candidates, chosen as `_choose_finders` would have them."""
    from episodestore.search.packed.choosing import Choice  # it loads numpy

    choice = Choice(packed, terms, query.vector, values["keyword_weight"], values["vector_weight"])
    count, newest = CHOSEN_COUNT + 2 * options.top_k, NEWEST_COUNT + 2 * options.top_k
    for each in filter(None, [scope, named]):
        choice.add_strongest(each, count)
        if options.recency_weight > RECENCY_LEADS:
            choice.add_newest(each, newest, is_worded=True)
            choice.add_newest(each, newest)
    if named and (query.is_broad or not query.vector):  # that time may lead, whatever was said
        choice.add_newest(named, newest)
    choice.add_quoting(scope, options.top_k, values["together_match"])
    return choice.candidates()


def _ranking(finders: dict[str, str], scope: Scope, days_off: str, words: str = "in_index") -> str:
    return whole(
        "score",
        finders="".join(
            f"{n} AS MATERIALIZED (\n{indent(q, '    ')}\n),\n" for n, q in finders.items()
        ),
        found=" UNION ".join(f"SELECT key FROM {name}" for name in finders),
        filters=scope.conditions,
        days_off=section("candidates", days_off),
        by_words=indent(section("candidates", f"by_words_{words}"), "    "),
        quoted=indent(section("candidates", f"quoted_{words}"), "    "),
    )


def _choose_finders(db: apsw.Connection, scope: Scope, query: Query, options: Options) -> list[str]:
    few = MOST_SCORED_EXACTLY + 4 * options.top_k
    if (
        NEAREST_COUNT + MOST_DISCARDED + 2 * options.top_k > VEC0_MOST_K
        or scope.count(db, at_most=few + 1) <= few
    ):
        return ["everything"]
    if query.vector and not vector_rebuilding.is_whole(db):  # as after `backup --plain`
        return ["everything"]
    names = ["best_worded", "quoting", *(["nearest"] if query.vector else [])]
    if options.recency_weight > RECENCY_LEADS:
        names += ["newest", "newest_worded"]
    return names


def _values(
    user_key: int,
    query: Query,
    terms: Sequence[WeighedTerm],
    options: Options,
    settings: SearchSettings,
) -> dict[str, Any]:
    terms = [each for each in terms if each.episodes]
    first_key, last_key = users.episode_key_range(user_key)
    keyword_weight = settings.keyword_weight / (settings.keyword_weight + settings.vector_weight)
    by_vector_alone = options.mode == "vector"
    is_specific = len(terms) > 3 or any(each.term.is_exact for each in terms)
    lift = QUOTATION_LIFT if is_specific else CHANCE_LIFT
    return {f"{column}_weight": weight for column, weight in COLUMN_WEIGHTS.items()} | {
        "first_key": first_key,
        "last_key": last_key,
        "project_digest": digest(options.filters.get("project")),
        "terms": [[each.term.expression, each.share] for each in terms if each.share],
        "any_match": weighing.any_of(terms),
        "rare_match": weighing.rarest_first(terms, MOST_RARE_EPISODES),
        "together_match": weighing.side_by_side(terms),
        "quotation_lift": lift * sum(each.share for each in terms) ** 2,
        "query_vector": query.vector and query.vector.int8,
        "query_bits": query.vector and query.vector.bits,
        "keyword_weight": 0 if by_vector_alone else keyword_weight,
        "vector_weight": LONE_VECTOR_WEIGHT if by_vector_alone else 1 - keyword_weight,
        "recency_weight": options.recency_weight,
        "now": to_ms(options.now),
        "half_life": float(settings.half_life_days * DAY_MS),
        "names_time": int(bool(query.time)),
        "is_broad": int(query.is_broad),
        "shortlist_count": max(
            options.top_k, MOST_READ, options.rerank * settings.rerank_candidates
        ),
        "top_k": options.top_k,
    }


def _sessions_by_order(
    db: apsw.Connection, scope: Scope, order: Ordinal, options: Options
) -> list[int]:
    """Sessions are counted among those that pass the filters and had begun by `now`."""
    first, last = sorted([abs(order.first), abs(order.last)])
    direction = "DESC" if order.first < 0 else "ASC"
    sql = f"""SELECT s.key FROM stored_sessions s
              WHERE s.user_key = :user AND s.started_at <= :now
                AND EXISTS (SELECT 1 FROM stored_episodes e
                            WHERE e.session_key = s.key AND {scope.conditions})
              ORDER BY s.started_at {direction}, s.key {direction} LIMIT :count OFFSET :skipped"""
    place = {"now": to_ms(options.now), "count": last - first + 1, "skipped": first - 1}
    return [key for (key,) in Statement(sql, scope.values | place).rows(db)]
