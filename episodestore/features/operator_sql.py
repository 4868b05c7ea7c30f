"""Run the operator's own SQL, read-only, with the store's model behind `embed(text)`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.storage.queries import operator_sql


def run(core: Core, statement: object, params: object) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The column names and the rows of the script's last query."""
    script = arguments.text(statement, "statement")
    if not isinstance(params, Sequence | Mapping) or isinstance(params, str | bytes):
        raise arguments.wrong("params", "a sequence or a mapping", params)
    spec = core.model_spec()

    @lru_cache(maxsize=64)
    def embed(text: object) -> bytes | None:
        return None if text is None else core.model.load(spec).embed_query(str(text)).tobytes()

    return operator_sql.run(core.database, script, params, embed)
