"""Put a statement together from the commented files in `sql/`, and print it for a stock shell."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import apsw

from episodestore.storage.connecting import vector_extension

SQL_FOLDER = Path(__file__).parent / "sql"
SECTION = re.compile(r"^-- name: (\w+)\n(.*?)(?=\n\n|\n?\Z)", re.MULTILINE | re.DOTALL)
PARAMETER = re.compile(r"--.*|'[^']*'|:(\w+)")  # comments and strings match, to be passed over


@dataclass(frozen=True)
class Statement:
    """Only text from our own files is ever spliced in. Values are always bound."""

    sql: str
    values: dict[str, Any]

    def run(self, db: apsw.Connection) -> apsw.Cursor:
        return db.execute(self.sql, {name: _bound(value) for name, value in self.values.items()})

    def script(self) -> str:
        def inline(found: re.Match[str]) -> str:
            return _literal(_bound(self.values[found[1]])) if found[1] else found[0]

        load = f"-- Load sqlite-vec first:  .load {json.dumps(vector_extension())}"
        return f"{load}\n{PARAMETER.sub(inline, self.sql).rstrip()};"


def whole(file: str, **parts: str) -> str:
    return Template(_read(file)).substitute(parts)


def section(file: str, name: str, **parts: str) -> str:
    """The lines under `-- name: ...`, up to the next empty line."""
    return Template(_sections(file)[name]).substitute(parts)


def renamed(sql: str, names: dict[str, str]) -> str:
    """The same SQL on other parameters, so that one statement can use it twice."""
    return PARAMETER.sub(
        lambda found: f":{names[found[1]]}" if found[1] in names else found[0], sql
    )


@cache
def _read(file: str) -> str:
    return (SQL_FOLDER / f"{file}.sql").read_text(encoding="utf-8")


@cache
def _sections(file: str) -> dict[str, str]:
    return dict(SECTION.findall(_read(file)))


def _bound(value: Any) -> Any:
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
