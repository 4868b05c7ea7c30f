"""Our own JSON export, which is restored verbatim."""

from collections.abc import Iterator
from datetime import tzinfo

from episodestore.basics import arguments
from episodestore.basics.conversations import Conversation, Message
from episodestore.basics.reach import KINDS, SourceKind
from episodestore.errors import InvalidInputError, UnreadableError
from episodestore.readers import exports
from episodestore.readers.building import ROLES, decoded_picture
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import Record, label_of, parse_json, record_of, records_of

FORMAT = "episodestore"
KIND = None
VERSION = 1


def recognises(source: Source) -> bool:
    return bool(source.json) and any(top.get("format") == FORMAT for top in _tops(source))


def _tops(source: Source) -> list[Record]:
    return source.json.sample() if source.json else []


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    version = _tops(source)[0].get("version")
    if type(version) is not int:
        raise UnreadableError("the export does not say which version it is")
    if version > VERSION:
        raise UnreadableError(
            f"the export has version {version}, and this episodestore reads up to {VERSION}; "
            "upgrade episodestore"
        )
    return exports.convert_each(source.json.values("sessions", EACH), source, _convert)


def _convert(session: Record, source: Source) -> Conversation:
    return conversation_of(session, source.options.zone)


def conversation_of(session: Record, zone: tzinfo) -> Conversation:
    if not isinstance(session.get("id"), str):
        raise UnreadableError("it has no id")
    turns = [turn for episode in session["episodes"] for turn in episode["turns"]]
    return Conversation(
        FORMAT,
        [verbatim(turn, zone) for turn in turns],
        id=session["id"],
        title=label_of(session.get("title")),
        project=label_of(session.get("project")),
        parent_id=label_of(session.get("parent_id")),
        started_at=moment(session.get("started_at"), zone),
        metadata=record_of(session.get("metadata")),
        exported=session,
        kind=_kind_of(session),
    )


def _kind_of(session: Record) -> SourceKind | None:
    """The first release exported none."""
    declared = next((kind for kind in KINDS if kind == session.get("kind")), None)
    return declared or (None if session.get("source") or session.get("kind") else "api")


def verbatim(turn: Record, zone: tzinfo) -> Message:
    role = ROLES.get(turn["role"])
    if role is None or not isinstance(turn["content"], str):
        raise UnreadableError("a turn has an unknown role, or no text")
    return Message(
        role,
        turn["content"],
        name=label_of(turn.get("name")),
        id=label_of(turn.get("id"), turn.get("message_id")),
        timestamp=moment(turn.get("timestamp"), zone),
        pictures=tuple(
            picture
            for image in records_of(turn.get("images"))
            for picture in decoded_picture(image.get("data"), label_of(image.get("caption")))
        ),
        metadata=_object_in(turn, "metadata"),
        original=_object_in(turn, "message") or None,
    )


def _object_in(turn: Record, name: str) -> Record:
    """A row names it `turn_metadata`, for example, and in CSV holds it as text."""
    value = turn.get(f"turn_{name}", turn.get(name))
    held = record_of(parse_json(value) if isinstance(value, str) and value else value)
    try:
        return arguments.json_object(held, f"a turn's {name}", sort_keys=False)
    except InvalidInputError as error:
        raise UnreadableError(str(error)) from error
