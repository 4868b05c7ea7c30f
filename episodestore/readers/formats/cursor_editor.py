"""Cursor's `state.vscdb`: a row for each chat, which lists the rows of its bubbles in order."""

import re
from collections.abc import Iterator
from dataclasses import replace

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.agent_sessions import AgentSession, path_in
from episodestore.readers.databases import Look, json_in, look_into, read_changed
from episodestore.readers.interface import Finding
from episodestore.readers.logs import SUBAGENT_SKIPPED
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    label_of,
    list_of,
    record_of,
    records_of,
    text_of,
)

FORMAT = "cursor-editor"
KIND = "agent"

_USER, _ASSISTANT = 1, 2
# As the same tools are called in Cursor's logs.
_TOOLS = {
    "run_terminal_cmd": "Shell",
    "run_terminal_command": "Shell",
    "read_file": "Read",
    "ripgrep_raw_search": "Grep",
    "grep": "Grep",
    "glob_file_search": "Glob",
    "search_replace": "StrReplace",
    "write": "Write",
    "delete_file": "Delete",
    "todo_write": "TodoWrite",
    "read_lints": "ReadLints",
    "web_search": "WebSearch",
}
# Cursor replaces a row to change it, which gives the row a new rowid. Only the index is searched.
_CHATS = """
    SELECT substr(key, 14), rowid, octet_length(value) FROM cursorDiskKV
    WHERE key > 'composerData:' AND key < 'composerData;' ORDER BY rowid"""
_OF_CHAT = (
    "FROM cursorDiskKV WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'"
)
_NEWEST_BUBBLES = f"""
    SELECT rowid, octet_length(value), (SELECT count(*) {_OF_CHAT}) FROM cursorDiskKV
    WHERE rowid IN (SELECT rowid {_OF_CHAT} ORDER BY +rowid DESC LIMIT 3)"""


def recognises(source: Source) -> bool:
    with look_into(source) as look:
        return "cursorDiskKV" in look.tables()


def read(source: Source) -> Iterator[Finding]:
    return read_changed(source, FORMAT, _stamps, _read_chat)


def _stamps(look: Look) -> dict[str, object]:
    return {key: (row, look.rows(_NEWEST_BUBBLES, key)) for key, *row in look.rows(_CHATS)}


def _read_chat(key: str, source: Source) -> Iterator[Finding]:
    with look_into(source) as look:
        found = look.rows("SELECT value FROM cursorDiskKV WHERE key = 'composerData:' || ?", key)
        rows = look.rows(f"SELECT key, CAST(value AS BLOB) {_OF_CHAT} ORDER BY +rowid", key)
    composer = json_in(found[0][0] if found else None)
    parent = record_of(composer.get("subagentInfo")).get("parentComposerId")
    if parent and not source.options.subagents:
        yield SUBAGENT_SKIPPED
        return
    values = {name.rpartition(":")[2]: value for name, value in rows}
    headers = composer.get("fullConversationHeadersOnly")
    order = (
        values if headers is None else [label_of(h.get("bubbleId")) for h in records_of(headers)]
    )
    workspace = record_of(composer.get("workspaceIdentifier")).get("uri")
    chat = _Chat(source, {})
    chat.title = label_of(composer.get("name"))
    chat.remember(id=key, parent=parent, started=composer.get("createdAt"), cwd=path_in(workspace))
    # Early versions kept the bubbles in the chat's own row.
    inline = records_of(composer.get("conversation"))
    yield from chat.whole(inline or (json_in(values.get(name)) for name in order))
    if not chat.messages:
        source.unknown.add_empty([json_in(value) for value in values.values()])


class _Chat(AgentSession):
    format = FORMAT

    def conversation(self, messages: list[Message]) -> Conversation:
        """A duplicated chat is kept whole, as its log has it."""
        return replace(super().conversation(messages), may_copy_history=False)

    def feed(self, bubble: Record) -> None:
        timing = record_of(bubble.get("timingInfo"))
        self.at(bubble.get("createdAt"), bubble.get("timestamp"), timing.get("clientRpcSendTime"))
        folders = (*list_of(bubble.get("workspaceUris")), bubble.get("workspaceProjectDir"))
        self.remember(cwd=path_in(folders[0]))
        text = text_of(bubble.get("text") or bubble.get("rawText"))
        id = label_of(bubble.get("bubbleId"))
        if bubble.get("type") not in (_USER, _ASSISTANT):
            self.source.unknown.add(bubble.get("type"), text)
        elif bubble["type"] == _USER:
            if text.strip() and not bubble.get("isSimulatedMsg"):
                self.say("user", text, id)
        elif not bubble.get("isThought"):
            self.say("assistant", text.strip(), id)
            self._read_call(record_of(bubble.get("toolFormerData")), id and f"{id}-call")

    def _read_call(self, call: Record, id: str | None) -> None:
        name = re.sub(r"_v\d$", "", text_of(call.get("name")))
        arguments = json_in(call.get("rawArgs")) or json_in(call.get("params"))
        # Until a call has its arguments, they are still being written.
        if not name or not arguments:
            return
        file = {"path": arguments.get("relativeWorkspacePath")}
        self.call(_TOOLS.get(name, name), file | arguments, id)
        result, error = json_in(call.get("result")), json_in(call.get("error"))
        output = label_of(result.get("output"), error.get("modelVisibleErrorMessage")) or ""
        failed = call.get("status") == "error" or result.get("exitCodeV2", result.get("exitCode"))
        if call.get("status") != "loading":
            self.work.result(id, output, failed=bool(failed))
