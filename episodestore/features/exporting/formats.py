"""Write sessions out as JSON, JSONL, CSV or Markdown, a piece at a time."""

import base64
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from episodestore.basics import arguments
from episodestore.basics.conversations import MARKDOWN_EXPORT_MARK
from episodestore.basics.times import to_iso
from episodestore.records import Episode, Image, Session, Turn

Format = Literal["json", "jsonl", "csv", "markdown"]
FORMATS: tuple[Format, ...] = get_args(Format)
JSON_VERSION = 1

ROW_FIELDS = (
    *("user_id", "session_id", "position", "role", "name", "content", "timestamp", "message_id"),
    "images",
    *("episode_id", "sequence_num", "topic", "summary", "sentiment", "episode_metadata"),
    *("title", "project", "source", "started_at", "ended_at", "session_metadata"),
    *("turn_metadata", "turn_message"),
)
# Legal in JSON, but terminals obey them or readers of lines split at them.
UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@dataclass(frozen=True)
class WholeSession:
    session: Session
    episodes: list[Episode]
    # For each episode, the primary data that its record does not show.
    extras: list[dict[str, Any]]
    origin: int | None
    title_by: str | None


def write(whole: Iterable[WholeSession], format: Format, raw: bool) -> Iterator[str]:
    """`raw` leaves CSV cells as they are, even where a spreadsheet would run them."""
    match format:
        case "json":
            return _as_json(whole)
        case "jsonl":
            return (f"{to_json(row)}\n" for row in _rows(whole))
        case "csv":
            return as_csv(ROW_FIELDS, (row.values() for row in _rows(whole)), raw)
        case "markdown":
            return _as_markdown(whole)


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON of records, lists and mappings, with times as the file's views give them."""
    text = json.dumps(value, default=_plain, ensure_ascii=False, indent=indent)
    return UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def to_jsonable(value: Any) -> Any:
    """A record, or a list or mapping of them, as values that `json.dumps` and web frameworks take.

    Times become ISO text in UTC, and an image's `data` becomes base64.
    """
    try:
        return json.loads(json.dumps(value, default=_with_image_data))
    except TypeError as error:
        raise arguments.wrong("value", "records, or JSON values that hold them", value) from error


def _with_image_data(value: Any) -> Any:
    return vars(value) | {"data": _base64(value)} if isinstance(value, Image) else _plain(value)


def as_csv(header: Iterable[str], rows: Iterable[Iterable[Any]], raw: bool) -> Iterator[str]:
    yield _csv_line(header)
    for row in rows:
        yield _csv_line(_cell(value, raw) for value in row)


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return to_iso(value)
    if isinstance(value, Image):  # only a JSON export has room for the picture itself
        return {name: field for name, field in vars(value).items() if name != "data"}
    return value.hex() if isinstance(value, bytes) else vars(value)


def _with_images(turn: Turn) -> dict[str, Any]:
    return vars(turn) | {"images": [_with_image_data(image) for image in turn.images]}


def _base64(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def _as_json(whole_sessions: Iterable[WholeSession]) -> Iterator[str]:
    yield f'{{"format": "episodestore", "version": {JSON_VERSION}, "sessions": ['
    for index, whole in enumerate(whole_sessions):
        session = dict(vars(whole.session))
        session["origin"] = whole.origin and whole.origin.to_bytes(8, signed=True)
        session["title_by"] = whole.title_by
        session["episodes"] = [
            vars(episode) | extra | {"turns": [_with_images(turn) for turn in episode.turns]}
            for episode, extra in zip(whole.episodes, whole.extras, strict=True)
        ]
        yield (",\n" if index else "\n") + to_json(session, indent=1)
    yield "\n]}\n"


def _rows(whole_sessions: Iterable[WholeSession]) -> Iterator[dict[str, Any]]:
    for whole in whole_sessions:
        session = whole.session
        for episode in whole.episodes:
            shared = vars(session) | vars(episode)
            shared |= {"episode_id": episode.id, "episode_metadata": episode.metadata}
            shared["session_metadata"] = session.metadata
            for turn in episode.turns:
                fields = shared | vars(turn) | {"message_id": turn.id}
                fields |= {"turn_metadata": turn.metadata, "turn_message": turn.message}
                yield {name: fields[name] for name in ROW_FIELDS}


def _csv_line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()


def _cell(value: Any, raw: bool) -> Any:
    if isinstance(value, dict | tuple):
        return to_json(value)
    if isinstance(value, datetime | bytes):
        return _plain(value)
    return never_a_formula(value) if isinstance(value, str) and not raw else value


def never_a_formula(text: str) -> str:
    is_formula = text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if is_formula else text


def _as_markdown(whole_sessions: Iterable[WholeSession]) -> Iterator[str]:
    yield f"{MARKDOWN_EXPORT_MARK}\n\n"
    for whole in whole_sessions:
        session = whole.session
        facts = [f"Session {session.id}", to_iso(session.started_at)]
        facts += [f"project {session.project}"] if session.project else []
        yield f"# {_inline(session.title or session.id)}\n\n{_inline(', '.join(facts))}\n\n"
        for episode in whole.episodes:
            yield f"## {_inline(episode.topic)}\n\n"
            for turn in episode.turns:
                speaker = _inline(turn.name or turn.role.capitalize())
                yield f"**{speaker}** ({to_iso(turn.timestamp)}):\n\n{_block(turn.content)}\n\n"
                for image in turn.images:
                    caption = _inline(image.caption or "image").replace("]", "\\]")
                    yield f"![{caption}](data:{image.media_type};base64,{_base64(image)})\n\n"


def _inline(text: str) -> str:
    return " ".join(text.split()).replace("\\", "\\\\").replace("<", "\\<").replace("[", "\\[")


def _block(text: str) -> str:
    """Text that a viewer could take for HTML, an image to fetch or an open fence is fenced."""
    if not any(mark in text for mark in ("<", "![", "```", "~~~")):
        return text
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}\n{text}\n{fence}"
