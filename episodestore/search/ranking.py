"""Have `sql/rank.sql` put a shortlist in its final order."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from episodestore.search import weights
from episodestore.search.index import Scored, Shortlist
from episodestore.search.options import Options
from episodestore.search.statement import Statement, whole
from episodestore.storage.connecting import connect

# From here on a result is worth calling relevant.
GOOD_RELEVANCE = 0.5
# The least relevance of an episode of the time that leads: if the subject is broad, and if not.
BROAD_FLOOR, WEAK_FLOOR = 0.55, 0.25

_COLUMNS = ", ".join(
    f"json_extract(value, '$[{place}]') AS {name}" for place, name in enumerate(Scored._fields)
)
GIVEN_SHORTLIST = f"shortlisted AS (SELECT {_COLUMNS} FROM json_each(:shortlisted))"

_per_thread = threading.local()


class Read(NamedTuple):
    """What an episode's passages say of it."""

    key: int
    merit: float | None
    support: float | None


class Ranked(NamedTuple):
    id: str
    score: float
    relevance: float
    vector_score: float
    keyword_score: float
    recency_score: float
    key: int


def in_order(shortlist: Shortlist, read: Sequence[Read], options: Options) -> list[Ranked]:
    """The shortlist is known by now, so this half of the statement needs no file."""
    values = _values(shortlist, read, options) | {"shortlisted": shortlist.rows}
    if not hasattr(_per_thread, "db"):  # kept, as preparing the statement costs more than its run
        _per_thread.db = connect(":memory:", 0)
    rows = Statement(f"WITH {GIVEN_SHORTLIST},\n{whole('rank')}", values).rows(_per_thread.db)
    return list(map(Ranked._make, rows))


def in_one_statement(shortlist: Shortlist, read: Sequence[Read], options: Options) -> Statement:
    first_half = shortlist.statement
    values = first_half.values | _values(shortlist, read, options)
    values["shortlist_count"] = len(shortlist.rows)
    return Statement(f"WITH\n{first_half.sql.rstrip()},\n\n{whole('rank')}", values)


def _values(shortlist: Shortlist, read: Sequence[Read], options: Options) -> dict[str, Any]:
    pairs = zip(shortlist.rows, shortlist.entries, strict=True)
    preferred = options.prefer_project
    return {
        "elsewhere": [
            row.key for row, of in pairs if preferred and of.episode.project != preferred
        ],
        "read": list(read),
        "evidence_weight": weights.EVIDENCE,
        "spread": weights.SPREAD if read else weights.EVIDENCE,
        "confidence_per_evidence": weights.CONFIDENCE["evidence"],
        "floor": BROAD_FLOOR if shortlist.query.is_broad else WEAK_FLOOR,
        "recency_weight": 0 if shortlist.query.is_only_about_time else options.recency_weight,
        "min_score": options.min_score,
        "top_k": options.top_k,
    }
