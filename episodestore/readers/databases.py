"""Another program's SQLite file, which may be in use: read in short looks, and never written."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from episodestore.errors import UnreadableError
from episodestore.readers.interface import Bookmark, Finding, PassedOver
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest, list_of, parse_json, record_of

_PATIENCE_MS = 2_000
_WAL_VERSION_AT = 18
_CONVERSATIONS_A_BOOKMARK = 100


class Look:
    """Each statement runs to its end at once, so a lock lasts no longer than one does."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db

    def rows(self, statement: str, *values: str) -> list[Any]:
        return self._db.execute(statement, values).fetchall()

    def records(self, statement: str, *values: str) -> list[Record]:
        """Rows by their columns' names, for tables whose columns come and go."""
        cursor = self._db.execute(statement, values)
        return [
            {name: value for (name, _), value in zip(cursor.get_description(), row, strict=True)}
            for row in cursor
        ]

    def tables(self) -> set[str]:
        return {name for (name,) in self.rows("SELECT name FROM sqlite_schema WHERE type='table'")}


@contextmanager
def look_into(source: Source) -> Iterator[Look]:
    try:
        with closing(_connect(Path(source.path).resolve())) as db:
            db.set_busy_timeout(_PATIENCE_MS)
            db.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
            yield Look(db)
    except apsw.BusyError as error:
        raise UnreadableError("the database is locked by its program; try again") from error
    except apsw.SQLError as error:
        raise UnreadableError("the database's tables are not as expected") from error
    except (apsw.CantOpenError, apsw.ReadOnlyError) as error:
        raise UnreadableError("the database cannot be opened for reading") from error
    except apsw.NotADBError as error:
        raise PassedOver("named as a database, but not one of SQLite's") from error
    except (apsw.Error, UnicodeError) as error:
        raise UnreadableError("the database is damaged or cut short") from error


def _connect(path: Path) -> apsw.Connection:
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    # Even a reader would leave a -wal and a -shm file beside a WAL database that nobody has open.
    if not os.path.lexists(f"{path}-wal"):
        at_rest = apsw.Connection(f"{path.as_uri()}?immutable=1", flags)
        if at_rest.read("main", 0, _WAL_VERSION_AT, 1)[1] == b"\2":
            return at_rest
        at_rest.close()
    return apsw.Connection(path.as_uri(), flags)


def json_in(value: object) -> Record:
    """The object in a column of JSON, be it stored as text or as a blob."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return record_of(parse_json(value)) if isinstance(value, str) else {}


def read_changed(
    source: Source,
    format: str,
    stamps: Callable[[Look], dict[str, object]],
    read_one: Callable[[str, Source], Iterator[Finding]],
) -> Iterator[Finding]:
    """Read the conversations whose stamp is not the one in the bookmark.

    `stamps` gives, for each one's id, something that is cheap to get and changes when it does.
    """
    with look_into(source) as look:
        marks = {digest(key, stamp): key for key, stamp in stamps(look).items()}
    done = marks.keys() & list_of(source.bookmark.state.get("read") if source.bookmark else None)
    due = [mark for mark in marks if mark not in done]
    for number, mark in enumerate(due, 1):
        yield from read_one(marks[mark], source)
        done.add(mark)
        if number % _CONVERSATIONS_A_BOOKMARK == 0 or number == len(due):
            yield Bookmark({"format": format, "read": sorted(done)})
