"""Run the operator's own SQL, on a connection that cannot change this file or any other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import apsw

from episodestore.errors import EpisodeStoreError, InvalidInputError
from episodestore.storage.connecting import explained_errors
from episodestore.storage.database import Database
from episodestore.storage.queries.table_function import TableFunction

# With an argument, any other pragma sets something.
PRAGMAS_THAT_ASK = {
    "foreign_key_check",
    "foreign_key_list",
    "index_info",
    "index_list",
    "index_xinfo",
    "integrity_check",
    "quick_check",
    "table_info",
    "table_list",
    "table_xinfo",
}
CALLER_ERRORS = (apsw.SQLError, apsw.BindingsError, apsw.MismatchError, apsw.TooBigError)


@contextmanager
def connection(
    database: Database, embed: Callable[..., bytes | None], search: TableFunction
) -> Iterator[apsw.Connection]:
    with (
        database.kept_from_forks(),
        explained_errors(database.path),
        closing(database.connect(read_only=True)) as db,
    ):
        db.create_scalar_function("embed", embed, 1, deterministic=True)
        search.register(db, "search")
        db.authorizer = _authorize
        yield db


def run(
    db: apsw.Connection, script: str, params: Sequence[Any] | Mapping[str, Any]
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The column names and the rows of the script's last query."""
    columns: list[str] = []
    rows: list[tuple[Any, ...]] = []

    def start(cursor: apsw.Cursor, *_: object) -> bool:
        if not cursor.is_readonly:
            raise apsw.ReadOnlyError
        if names := [name for name, _ in cursor.get_description()]:
            columns[:], rows[:] = _distinct(names), []
        return True

    cursor = db.cursor()
    cursor.exec_trace = start
    try:
        for row in cursor.execute(script, params):
            rows.append(row)  # not `extend`: `start` empties the list between statements
    except (apsw.ReadOnlyError, apsw.AuthError) as error:
        raise InvalidInputError("only SQL that reads is allowed here") from error
    except EpisodeStoreError:
        raise  # from `search` or `embed`, and in words already
    except (*CALLER_ERRORS, KeyError, OverflowError, TypeError, ValueError) as error:
        raise InvalidInputError(f"bad SQL: {error}") from error
    return columns, rows


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    sets_pragma = action == apsw.SQLITE_PRAGMA and second and first not in PRAGMAS_THAT_ASK
    return apsw.SQLITE_DENY if sets_pragma or action == apsw.SQLITE_ATTACH else apsw.SQLITE_OK


def _distinct(names: list[str]) -> list[str]:
    """Rows become dicts, where a second `id` would hide the first."""
    counts = [names[:index].count(name) for index, name in enumerate(names)]
    return [f"{name}:{n}" if n else name for name, n in zip(names, counts, strict=True)]
