"""The segments that Whisper and its kin write, as JSON or as a table."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import timedelta
from statistics import median

from episodestore.readers import limits
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.speech.utterances import Utterance, joined, recording
from episodestore.readers.values import Record, label_of, list_of, record_of, text_of

FORMAT = "whisper"
KIND = "meeting"

# Whisper and WhisperX, whisper.cpp, Hugging Face's pipeline, and a bare list.
_PATHS = (("segments", EACH), ("transcription", EACH), ("chunks", EACH), (EACH,))
_COLUMNS = {"start", "end", "text"}
_NUMBER = re.compile(r"\d{1,8}([.,]\d{1,20})?")
_LONGEST_SECONDS = 1e6
# No segment lasts this many seconds, so lengths above it are milliseconds.
_LONGEST_SEGMENT = 200


def recognises(source: Source) -> bool:
    if source.json:
        return _path(source) is not None
    return any(map(_span, _rows(source.head)))


def read(source: Source) -> Iterator[Finding]:
    if source.json and (path := _path(source)):
        utterances = joined(_segments(map(record_of, source.json.values(*path))))
    else:
        utterances = _table(_rows(source.text()))
    yield from recording(source, FORMAT, utterances)


def _path(source: Source) -> tuple[str, ...] | None:
    for path in _PATHS:
        for each in source.json.sample(*path) if source.json else ():
            is_turn = {"role", "session_id", "conversation_id"} & set(each)
            if "text" in each and _start(each) is not None and not is_turn:
                return path
    return None


def _start(segment: Record) -> timedelta | None:
    seconds = segment.get("start", next(iter(list_of(segment.get("timestamp"))), None))
    value = record_of(segment.get("offsets")).get("from") if seconds is None else seconds
    per_second = 1000 if seconds is None else 1
    if not isinstance(value, int | float) or not 0 <= value < per_second * _LONGEST_SECONDS:
        return None
    return timedelta(seconds=value / per_second)


def _segments(segments: Iterator[Record]) -> Iterator[Utterance]:
    offset = timedelta()
    for segment in segments:
        offset = _start(segment) or offset
        yield Utterance(label_of(segment.get("speaker")), offset, [text_of(segment.get("text"))])


def _rows(text: str) -> list[dict[str, str]]:
    header, _, body = text.lstrip().partition("\n")
    delimiter = max("\t,;", key=header.count)
    columns = [cell.strip(' "').lower() for cell in header.split(delimiter)]
    if not _COLUMNS <= set(columns) <= _COLUMNS | {"speaker", "id", ""}:
        return []
    # Whisper quotes nothing, so there a quotation mark is one that was spoken.
    if delimiter == "\t" and '"' not in header:
        table = [line.split(delimiter) for line in body.split("\n")]
    else:
        csv.field_size_limit(max(csv.field_size_limit(), limits.UNIT_BYTES))
        table = list(csv.reader(io.StringIO(body), delimiter=delimiter))
    rows = []
    for cells in table:
        last = len(columns) - 1
        cells[last:] = [delimiter.join(cells[last:]).rstrip(delimiter)]
        if "".join(cells).strip() and cells != header.split(delimiter):
            rows.append({key: cell.strip() for key, cell in zip(columns, cells, strict=False)})
    return rows


def _table(rows: list[dict[str, str]]) -> list[Utterance]:
    """As in any table, each row is a turn."""
    lengths = [span[1] - span[0] for span in map(_span, rows) if span]
    in_milliseconds = median(lengths) > _LONGEST_SEGMENT
    unit = timedelta(milliseconds=1) if in_milliseconds else timedelta(seconds=1)
    utterances, start = [], 0.0
    for row in rows:
        start = span[0] if (span := _span(row)) else start
        utterances.append(
            Utterance(row.get("speaker") or None, start * unit, [row.get("text", "")])
        )
    return utterances


def _span(row: dict[str, str]) -> list[float]:
    """Its start and end, if both are numbers."""
    cells = [row.get(key, "") for key in ("start", "end")]
    is_sound = all(map(_NUMBER.fullmatch, cells))
    return [float(cell.replace(",", ".")) for cell in cells] if is_sound else []
