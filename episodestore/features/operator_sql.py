"""Run the operator's own SQL, read-only, with `embed(text)` and `search(query, user_id, top_k)`."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from typing import Any

import apsw

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.search import FileIndex, Search
from episodestore.storage.queries import operator_sql
from episodestore.storage.queries.table_function import Row, TableFunction

SEARCH_ARGUMENTS = ("query", "user_id", "top_k")
RESULT_FIELDS = ("score", "relevance", "vector_score", "keyword_score", "recency_score", "snippet")
TOP_K = 5


def run(core: Core, statement: object, params: object) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The column names and the rows of the script's last query."""
    script = arguments.text(statement, "statement")
    if not isinstance(params, Sequence | Mapping) or isinstance(params, str | bytes):
        raise arguments.wrong("params", "a sequence or a mapping", params)
    with read_only_connection(core) as db:
        return operator_sql.run(db, script, params)


def read_only_connection(core: Core) -> AbstractContextManager[apsw.Connection]:
    """A connection that has both functions, and can change no file."""
    spec = core.model_spec()

    @lru_cache(maxsize=64)
    def embed(text: object) -> bytes | None:
        return None if text is None else core.model.load(spec).embed_query(str(text)).tobytes()

    search = TableFunction(partial(_search, core), SEARCH_ARGUMENTS, ("episode_id", *RESULT_FIELDS))
    return operator_sql.connection(core.database, embed, search)


def _search(core: Core, query: Any, user_id: Any, top_k: Any) -> list[Row]:
    """As elsewhere in SQL, a number may stand for text and text for a number."""
    user = core.settings.user(_as_text(user_id))
    if query is None:
        return []
    if top_k is None:
        top_k = TOP_K
    elif isinstance(top_k, str) and top_k.isdecimal():
        top_k = int(top_k)
    results = Search(FileIndex(core, user), core.settings, _as_text(query), 0, top_k, {}).results()
    return [(r.episode.id, *(getattr(r, field) for field in RESULT_FIELDS)) for r in results]


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value
