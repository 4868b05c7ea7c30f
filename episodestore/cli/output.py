"""Data goes to stdout and all else to stderr. Users' text never gets to steer the terminal."""

import logging
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from episodestore.errors import InvalidInputError

# Control characters but the tab and the newline, and the marks that reverse the text's direction.
STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return STEERING.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1]}…"


def echo(text: str = "") -> None:
    click.echo(printable(text))


def tell(text: str) -> None:
    click.echo(printable(text), err=True)


def echo_json(value: Any) -> None:
    from episodestore.features.exporting.formats import to_json

    click.echo(to_json(value, indent=2))


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [
        [one_line("" if cell is None else str(cell)) for cell in row] for row in [header, *rows]
    ]
    widths = [min(60, max(map(len, column))) for column in zip(*lines, strict=True)]
    for line in lines:
        echo("  ".join(map(str.ljust, line, widths)).rstrip())


def echo_fields(fields: dict[str, object]) -> None:
    width = max(map(len, fields)) + 2
    for name, value in fields.items():
        echo(f"{name}:".ljust(width) + str(value).replace("\n", "\n" + " " * width))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def agrees(question: str) -> bool:
    """No answer, as from a script with no input, is a no."""
    tell(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def write_file(path: Path, pieces: Iterable[str], store: Path) -> None:
    """Write the whole file or leave it as it was. Like the store, it is its owner's alone."""
    import shutil
    import tempfile

    from episodestore.basics.partial_files import partial_beside
    from episodestore.ingest.sources import is_store_file

    if is_store_file(path, store):
        raise InvalidInputError(f"{path} is the store's own file")
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as device:
            device.writelines(piece.encode() for piece in pieces)
        return
    path = path.resolve()
    try:
        # A file with no name goes with its process, so a kill can only catch the quick copy.
        with tempfile.TemporaryFile(dir=path.parent) as unnamed:
            unnamed.writelines(piece.encode() for piece in pieces)
            unnamed.seek(0)
            with partial_beside(path) as partial:
                partial.touch(0o600)
                with partial.open("wb") as file:
                    shutil.copyfileobj(unnamed, file)
                partial.replace(path)
    except OSError as error:
        raise InvalidInputError(f"cannot write {path}: {error.strerror}") from error


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        tell(label + one_line(record.getMessage()))
