"""CSV with a row for each turn or for each prompt and its response, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice, pairwise
from statistics import median

from episodestore.basics.conversations import Message
from episodestore.errors import UnreadableError
from episodestore.readers import dates, limits, speakers
from episodestore.readers.building import ROLES, said
from episodestore.readers.formats.own_export import verbatim
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.lines import Lines
from episodestore.readers.rows import Sessions, is_exported, table_lines
from episodestore.readers.source import Source, normal_lines
from episodestore.readers.values import Record, label_of

FORMAT = "csv"
KIND = None

# Our name for each column, and the headers that mean it, the likeliest first.
_HEADERS = {
    "content": "content text message body utterance messagetext messagecontent transcript",
    "prompt": "prompt question instruction input user human",
    "response": "response answer completion output reply assistant",
    "role": "role",
    "name": "speaker speakername sender sendername author from name username user participant",
    "timestamp": "timestamp datetime createdat sentat created time starttime start",
    "date": "date day",
    "session_id": "sessionid conversationid chatid threadid conversation session thread",
    "title": "title",
    "project": "project",
    "message_id": "messageid",
    "session_metadata": "sessionmetadata",
    "turn_metadata": "turnmetadata",
    "turn_message": "turnmessage",
    "episode_id": "episodeid",
    "position": "position",
}
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20
_NUMBER = re.compile(r"\d{1,8}([.,]\d{1,20})?")
# Turns are seldom this many seconds apart, so larger steps are milliseconds.
_LONGEST_STEP = 500
_FIRST_SERIAL_DAY = 10_000
_CLOCK = re.compile(r"\d{1,5}:\d\d(:\d\d)?([.,]\d+)?")
_DAY_AND_MONTH_DIFFER = re.compile(r"\D*0?(\d\d?)[./-] ?(?!0?\1\D)\d\d?[./-]")
# Spreadsheets count days from here. Five digits are the years 1927 to 2173.
_SERIAL_DAY = re.compile(r"\d{5}([.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
# Our exports put an apostrophe before what a spreadsheet would run.
_FORMULA_GUARD = re.compile(r"\A'(?=\s*[-=+@＝＋－＠]|[\t\r])")

Row = dict[str, str]


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header_row: int
    width: int
    columns: dict[str, int]


def recognises(source: Source) -> bool:
    """A table with no text column is claimed too, to be refused: it is not prose."""
    return _layout(source) is not None or _is_other_table(source)


def _first_rows(source: Source, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(source.head), delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, _ROWS_ABOVE_HEADER))


def _is_named_as_table(source: Source) -> bool:
    return source.path.suffix.lower() in (".csv", ".tsv")


def _is_other_table(source: Source) -> bool:
    # WhatsApp's lines, and many a dialogue's, have one comma each too.
    if not _is_named_as_table(source) or re.match(r"[^\n]{0,80}?: ", source.head.lstrip()):
        return False
    for delimiter in _DELIMITERS:
        widths = [len(row) for row in _first_rows(source, delimiter) if row]
        if widths and widths[-1] > 1 and widths.count(widths[-1]) > len(widths) * 0.6:
            return True
    return False


def _layout(source: Source) -> _Layout | None:
    for delimiter in _DELIMITERS:
        for number, row in enumerate(_first_rows(source, delimiter)):
            # A chat may quote a table, so a header counts only under a title or a few remarks.
            if any(re.match(r"(?i)```|\W*(user|human|assistant)\W*:", cell) for cell in row[:1]):
                break
            columns = _columns(row)
            has_text = "content" in columns or {"prompt", "response"} <= set(columns)
            is_lone = len(row) == 1 and number == 0 and _is_named_as_table(source)
            if has_text and (len(set(columns.values())) > 1 or is_lone or _is_wide(row, source)):
                return _Layout(delimiter, number, len(row), columns)
    return None


def _is_wide(row: list[str], source: Source) -> bool:
    return len(row) > 1 and _is_named_as_table(source)


def _columns(header: list[str]) -> dict[str, int]:
    names = [re.sub(r"\([^()]*\)|[\W_]", "", cell.lower()) for cell in header]
    columns = {}
    for column, aliases in _HEADERS.items():
        if alias := next((alias for alias in aliases.split() if alias in names), None):
            columns[column] = names.index(alias)
    return columns


def read(source: Source) -> Iterator[Finding]:
    layout = _layout(source)
    if layout is None:
        raise UnreadableError(
            "the table has no text column; head one text, content or message, "
            "or two prompt and response"
        )
    saved = Lines(source, FORMAT)
    rows = list(_rows(source, layout, saved.offset))
    state = saved.state  # what the rows before a bookmark have settled for those after it
    times, notes = _times(_with_offsets_as_clocks([row for row, _ in rows], state), source, state)
    yield from notes
    if not {"role", "name", "response"} & set(layout.columns):
        yield speakers.NONE_FOUND
    sessions = Sessions(FORMAT, continues=state.get("continues", False))
    settled, session = saved.offset, state.get("session", "")
    for (row, end), time in zip(rows, times, strict=True):
        # A spreadsheet's merged cells give the conversation only in its first row.
        session = row.get("session_id") or session
        sessions.messages_for(row | {"session_id": session}).extend(_messages(row, time, source))
        if end:
            sessions.settle()
            settled, state["session"] = end, session
    is_relative = "start" in state
    if source.bookmark or not sessions.would_cut_a_stub():
        yield from (replace(c, has_relative_times=is_relative) for c in sessions.take_settled())
        yield from saved.bookmark(settled, state | {"continues": sessions.continues})
    yield from (replace(part, has_relative_times=is_relative) for part in sessions.take_all())


def _rows(source: Source, layout: _Layout, offset: int) -> Iterator[tuple[Row, int]]:
    """Each with the offset of its end, or 0 if it may be unfinished."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.UNIT_BYTES))
    is_ours = is_exported(layout.columns)

    def lines() -> Iterator[str]:
        nonlocal offset
        for line, size in table_lines(source, offset):
            offset = offset + size if line.endswith(("\n", "\r")) else 0
            yield line if is_ours else normal_lines(line)
        offset = 0  # the file ends inside quotes

    above = 0 if offset else layout.header_row + 1
    header = _first_rows(source, layout.delimiter)[layout.header_row]
    reader = csv.reader(lines(), delimiter=layout.delimiter, skipinitialspace=not is_ours)
    for cells in islice(reader, above, None):
        if cells == header or not "".join(cells).strip():
            continue
        # Written by hand, the last column may hold the delimiter with no quotes around it.
        if layout.columns.get("content") == layout.width - 1:
            while len(cells) > layout.width and not cells[-1]:
                cells.pop()
            glue = ", " if layout.delimiter == "," else f"{layout.delimiter} "
            cells[layout.width - 1 :] = [glue.join(cells[layout.width - 1 :])]
        cells += [""] * (layout.width - len(cells))
        if is_ours:
            cells = [_FORMULA_GUARD.sub("", cell) for cell in cells]
        yield {column: cells[index] for column, index in layout.columns.items()}, offset


def _with_offsets_as_clocks(rows: list[Row], state: Record) -> list[Row]:
    """Bare numbers that start too low for a spreadsheet's days count from a recording's start."""
    cells = [cell for row in rows if (cell := _spelled_time(row))]
    if not cells or not all(map(_NUMBER.fullmatch, cells)) or any("date" in row for row in rows):
        return rows
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    if min(numbers) >= _FIRST_SERIAL_DAY and "per_second" not in state:
        return rows
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    is_fine = steps and median(steps) > _LONGEST_STEP
    per_second = state.setdefault("per_second", 1000 if is_fine else 1)

    def clock(cell: str) -> str:
        minutes, seconds = divmod(float(cell.replace(",", ".")) / per_second, 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"

    return [row | {"timestamp": (cell := _spelled_time(row)) and clock(cell)} for row in rows]


def _times(
    rows: list[Row], source: Source, state: Record
) -> tuple[list[datetime | None], list[Notice]]:
    spelled = [_spelled_time(row) for row in rows]
    options = replace(source.options, date_order=state.get("order", source.options.date_order))
    day_first = dates.is_day_first(spelled, options)
    if any(map(_DAY_AND_MONTH_DIFFER.match, spelled)):
        state["order"] = "day-first" if day_first else "month-first"
    zone = source.options.zone
    notes: list[Notice] = []
    if "start" not in state and any(map(_CLOCK.fullmatch, spelled)):
        start, notes = dates.guess_start(source)
        state["start"] = start.isoformat()

    def parsed(text: str) -> datetime | None:
        if _CLOCK.fullmatch(text):
            return datetime.fromisoformat(state["start"]) + dates.offset_of(text)
        if _SERIAL_DAY.fullmatch(text):
            seconds = round(float(text.replace(",", ".")) * 86_400)
            return dates.in_zone(_SERIAL_ZERO + timedelta(seconds=seconds), zone)
        return dates.spelled_moment(text, zone, day_first) if text else None

    times = list(map(parsed, spelled))
    if unread := sum(bool(text) and not time for text, time in zip(spelled, times, strict=True)):
        notes.append(Notice("note", f"rows whose time could not be read: {unread}"))
    return times, notes


def _spelled_time(row: Row) -> str:
    date, time = row.get("date", "").strip(), row.get("timestamp", "").strip()
    return f"{date} {time}" if date and re.match(r"\d\d?:\d\d", time) else time or date


def _messages(row: Row, time: datetime | None, source: Source) -> list[Message]:
    if is_exported(row):
        return [replace(verbatim(row, source.options.zone), timestamp=time)]
    if "content" not in row:
        prompt = said("user", row["prompt"], timestamp=time)
        return prompt + said("assistant", row["response"], timestamp=time)
    stated, speaker = label_of(row.get("role")), label_of(row.get("name"))
    role, name = speakers.role_and_name(speaker or stated)
    if stated and stated.lower() in ROLES:
        role, name = ROLES[stated.lower()], speaker
    if role in ("system", "tool"):
        return []
    return said(role, row["content"], name=name, timestamp=time)
