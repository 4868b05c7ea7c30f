"""OpenCode's `opencode.db`: what an export holds, in tables of sessions, messages and parts."""

from collections.abc import Iterator

from episodestore.readers.databases import Look, json_in, look_into, read_changed
from episodestore.readers.formats.opencode import conversation_of
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.logs import SUBAGENT_SKIPPED
from episodestore.readers.source import Source
from episodestore.readers.values import Record

FORMAT = "opencode"
KIND = "agent"

# Rows are changed in place, but only while their message is one of a session's last.
_NEWEST_MESSAGES = """
    SELECT id, octet_length(data), (SELECT count(*) FROM message WHERE session_id = ?1),
           (SELECT sum(octet_length(data)) FROM part WHERE message_id = message.id)
    FROM message WHERE session_id = ?1 ORDER BY time_created DESC, id DESC LIMIT 3"""
_PARTS = """
    SELECT message.id, message.time_created, CAST(message.data AS BLOB), CAST(part.data AS BLOB)
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id"""
_OF_LATER_VERSIONS = """
    SELECT count(DISTINCT session_id) FROM session_message
    WHERE type = 'user' AND session_id NOT IN (SELECT session_id FROM message)"""


def recognises(source: Source) -> bool:
    with look_into(source) as look:
        return {"session", "message", "part"} <= look.tables()


def read(source: Source) -> Iterator[Finding]:
    yield from read_changed(source, FORMAT, _stamps, _read_session)
    with look_into(source) as look:
        unread = "session_message" in look.tables() and look.rows(_OF_LATER_VERSIONS)[0][0]
    if unread:
        yield Notice(
            "note", f"sessions left out, as they are in a newer OpenCode's table: {unread}"
        )


def _stamps(look: Look) -> dict[str, object]:
    return {
        session["id"]: (session, look.rows(_NEWEST_MESSAGES, session["id"]))
        for session in look.records("SELECT * FROM session ORDER BY rowid")
    }


def _read_session(key: str, source: Source) -> Iterator[Finding]:
    with look_into(source) as look:
        (session,) = look.records("SELECT * FROM session WHERE id = ? LIMIT 1", key) or [{}]
        is_wanted = source.options.subagents or not session.get("parent_id")
        rows = look.rows(_PARTS, key) if is_wanted else []
    if not is_wanted:
        yield SUBAGENT_SKIPPED
    messages: dict[str, Record] = {}
    for id, created, message, part in rows:
        if id not in messages:
            info = {"id": id, "time": {"created": created}} | json_in(message)
            messages[id] = {"info": info, "parts": []}
        messages[id]["parts"].append(json_in(part))
    info = {"parentID": session.get("parent_id"), "time": {"created": session.get("time_created")}}
    yield from conversation_of(session | info, messages.values(), source)
