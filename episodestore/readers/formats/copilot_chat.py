"""VS Code's chat sessions: one object with a list of requests, or a log of changes to it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from episodestore.readers.agent_sessions import AgentSession, path_in
from episodestore.readers.interface import Finding
from episodestore.readers.lines import Lines
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    digest,
    is_uuid,
    label_of,
    list_of,
    parse_json,
    record_of,
    records_of,
    text_of,
)

FORMAT = "copilot-chat"
KIND = "agent"

_SNAPSHOT, _SET, _SPLICE, _DELETE = range(4)
_PROSE = (None, "markdownContent", "markdownVuln")
_DROPPED = re.compile(
    r"thinking|(progress|mcpServers|elicitation|confirmation)\w*|prepareToolInvocation|warning|info"
    r"|codeblockUri|(text|notebook)EditGroup|workspaceEdit|undoStop|command|treeData|hook"
    r"|extensions|multiDiffData|pullRequest|systemNotification"
)
# What is left of a block of code that was applied as an edit.
_EMPTY_FENCE = re.compile(r"(?m)^(`{3,4})\w{0,20}\n{1,3}\1$")


def _is_session(record: Record) -> bool:
    requests = records_of(record.get("requests"))
    has_exchange = any({"message", "response"} <= set(request) for request in requests)
    return has_exchange or (
        "requests" in record and bool({"responderUsername", "sessionId"} & set(record))
    )


def _is_log(source: Source) -> bool:
    first = source.records[0]
    return first.get("kind") == _SNAPSHOT and _is_session(record_of(first.get("v")))


def recognises(source: Source) -> bool:
    return bool(source.records) and (_is_log(source) or _is_session(source.records[0]))


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    lines = Lines(source, FORMAT)
    documents = source.json.values(*source.json.records_path)
    for chat in [_replayed(lines, source)] if _is_log(source) else map(record_of, documents):
        session, name = _Session(source, {}), source.path.stem
        session.title = label_of(chat.get("customTitle"), chat.get("computedTitle"))
        session.remember(
            id=chat.get("sessionId") or (name if is_uuid(name) else None),
            started=chat.get("creationDate"),
            cwd=_workspace(source) or path_in(chat.get("workingDirectory")),
        )
        yield from session.whole(records_of(chat.get("requests")))
    yield from lines.notices()


def _replayed(changes: Iterable[Any], source: Source) -> Record:
    root: Record = {}
    for change in map(record_of, changes):
        kind, value = change.get("kind"), change.get("v")
        # A change to something that a damaged line would have made has nowhere to go.
        with suppress(LookupError, TypeError, AttributeError):
            *way, last = ["chat", *list_of(change.get("k"))]
            holder: Any = root
            for step in way:
                holder = holder[step]
            if kind in (_SNAPSHOT, _SET, _DELETE):
                holder[last] = value
                continue
            if kind == _SPLICE:
                kept = list_of(holder[last] if isinstance(holder, list) else holder.get(last))
                holder[last] = kept[: change.get("i")] + list_of(value)
                continue
        source.unknown.add("change", value)
    return record_of(root.get("chat"))


def _workspace(source: Source) -> str | None:
    facts = record_of(parse_json(source.neighbour(source.path.parent.parent / "workspace.json")))
    folder = path_in(facts.get("folder") or facts.get("workspace"))
    return folder and folder.removesuffix(".code-workspace")


def _folder_in(uri: object) -> str | None:
    path = path_in(uri)
    return path if path and path.endswith("/") else None


class _Session(AgentSession):
    format = FORMAT

    def feed(self, request: Record) -> None:
        self.at(request.get("timestamp"))
        message, response = request.get("message"), request.get("response")
        prompt = text_of(record_of(message).get("text", message))
        id = label_of(request.get("requestId"))
        if not (request.get("confirmation") or request.get("isSystemInitiated")):
            self.say("user", prompt, id)
        prose, calls = "", 0
        for part in response if isinstance(response, list) else [response]:
            # An exported chat has no side file, but its links are relative to the workspace.
            self.remember(cwd=_folder_in(record_of(part).get("baseUri")))
            if not isinstance(part, dict) or part.get("kind") != "toolInvocationSerialized":
                prose += self._words(part)
                continue
            self.say("assistant", _EMPTY_FENCE.sub("", prose), id and f"{id}/{calls}")
            self._read_call(part, id and digest(id, part.get("toolCallId") or calls))
            prose, calls = "", calls + 1
        self.say("assistant", _EMPTY_FENCE.sub("", prose), id and f"{id}/{calls}")

    def _words(self, part: object) -> str:
        if not isinstance(part, dict):
            return text_of(part)
        kind = part.get("kind")
        if kind in _PROSE:
            return text_of(record_of(part.get("content")).get("value") or part.get("value"))
        if kind == "inlineReference":
            target = record_of(part.get("inlineReference"))
            file = PurePosixPath(path_in(target.get("uri", target)) or "").name
            return label_of(part.get("name"), target.get("name"), file) or ""
        if not _DROPPED.fullmatch(text_of(kind)):
            self.source.unknown.add(kind, part)
        return ""

    def _read_call(self, part: Record, id: str | None) -> None:
        details, shown = record_of(part.get("toolSpecificData")), part.get("invocationMessage")
        line = record_of(details.get("commandLine"))
        files = record_of(record_of(shown).get("uris")).values()
        arguments = {
            "command": line.get("userEdited") or line.get("original") or details.get("command"),
            "path": next(map(path_in, files), None),
            "description": record_of(shown).get("value", shown),
            "todos": [step.get("title") for step in records_of(details.get("todoList"))],
        }
        self.call(text_of(part.get("toolId")).removeprefix("copilot_"), arguments, id)
        status = record_of(details.get("terminalCommandState")).get("exitCode")
        output = text_of(record_of(details.get("terminalCommandOutput")).get("text"))
        if status is not None:
            self.end_call(id, output, bool(status))
