"""Put a statement together from the commented files in `sql/`, and print it for a stock shell."""

import json
import re
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from string import Template
from typing import Any
from weakref import WeakSet

import apsw

from episodestore.storage.connecting import vector_extension

SQL_FOLDER = Path(__file__).parent / "sql"
SECTION = re.compile(r"^-- name: (\w+)\n(.*?)(?=\n\n|\n?\Z)", re.MULTILINE | re.DOTALL)
PARAMETER = re.compile(r"--.*|'[^']*'|:(\w+)")  # comments and strings match, to be passed over


_running = threading.local()
_have_awaited: "WeakSet[apsw.Connection]" = WeakSet()


@dataclass(frozen=True)
class Statement:
    """Only text from our own files is ever spliced in. Values are always bound.

    A value may be a function, which SQLite calls only when it gets there. So the statement can
    search by words while another core still embeds the query.
    """

    sql: str
    values: dict[str, Any]

    def rows(self, db: apsw.Connection) -> list[Any]:
        if db not in _have_awaited:
            db.create_scalar_function("awaited", _awaited, 1, deterministic=True)
            _have_awaited.add(db)
        late = tuple(name for name, value in self.values.items() if callable(value))
        bound = {name: _bound(value) for name, value in self.values.items() if name not in late}
        _running.values = self.values
        return db.execute(_with_awaited(self.sql, late), bound).fetchall()

    def script(self) -> str:
        def inline(found: re.Match[str]) -> str:
            return _literal(_bound(self.values[found[1]])) if found[1] else found[0]

        load = f"-- Load sqlite-vec first:  .load {json.dumps(vector_extension())}"
        return f"{load}\n{PARAMETER.sub(inline, self.sql).rstrip()};"


@lru_cache(maxsize=64)
def whole(file: str, **parts: str) -> str:
    return Template(_read(file)).substitute(parts)


@lru_cache(maxsize=256)
def section(file: str, name: str, **parts: str) -> str:
    """The lines under `-- name: ...`, up to the next empty line."""
    return Template(_sections(file)[name]).substitute(parts)


def renamed(sql: str, names: dict[str, str]) -> str:
    """The same SQL on other parameters, so that one statement can use it twice."""
    if not names:
        return sql
    return PARAMETER.sub(
        lambda found: f":{names[found[1]]}" if found[1] in names else found[0], sql
    )


@cache
def _read(file: str) -> str:
    return (SQL_FOLDER / f"{file}.sql").read_text(encoding="utf-8")


@cache
def _sections(file: str) -> dict[str, str]:
    return dict(SECTION.findall(_read(file)))


@lru_cache(maxsize=64)
def _with_awaited(sql: str, names: tuple[str, ...]) -> str:
    return PARAMETER.sub(lambda each: f"awaited('{each[1]}')" if each[1] in names else each[0], sql)


def _awaited(*name: Any) -> Any:
    return _running.values[name[0]]()


def _bound(value: Any) -> Any:
    if callable(value):
        return value()
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    if not isinstance(value, str):
        return f"({value!r})" if value < 0 else repr(value)
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return f"CAST(x'{value.encode().hex()}' AS TEXT)"
