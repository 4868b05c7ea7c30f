"""GitHub Copilot CLI's `events.jsonl`: an event on each line, with its fields under `data`."""

import re
from collections.abc import Iterator

from episodestore.readers import building
from episodestore.readers.agent_sessions import AgentSession
from episodestore.readers.interface import Finding
from episodestore.readers.projects import project_of
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest, label_of, record_of, records_of, text_of

FORMAT = "copilot-cli"
KIND = "agent"

_TELLING = ("session.start", "user.message", "assistant.message")
_DROPPED = re.compile(
    r"(session|system|hook|subagent|skill|permission|tool|external_tool|model)\..*|abort"
    r"|assistant\.(turn_\w+|reasoning\w*|intent|usage|\w+_delta)"
)
_INJECTED_TAGS = ("current_datetime", "reminder", "system_reminder", "system_notification")
_INJECTED_SOURCE = re.compile(r"skill|agent|system|autopilot")
_ANSWER = re.compile(r"\AUser (responded|selected): ")
_BAD_EXIT = re.compile(r"(exited|completed) with exit code -?[1-9]\d*>\s*\Z")


def recognises(source: Source) -> bool:
    return any(
        record.get("type") in _TELLING and isinstance(record.get("data"), dict)
        for record in source.records
    )


def read(source: Source) -> Iterator[Finding]:
    return _Session.read_log(source)


class _Session(AgentSession):
    format = FORMAT

    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        # A call is told when it is asked for and again when it starts, or only one of the two.
        self._running: set[str | None] = set()

    def is_prompt(self, record: Record) -> bool:
        data = record_of(record.get("data"))
        is_injected = _INJECTED_SOURCE.match(text_of(data.get("source")))
        return record.get("type") == "user.message" and not (is_injected or _is_nested(record))

    def feed(self, record: Record) -> None:
        if _is_nested(record):
            return
        kind, data = text_of(record.get("type")), record_of(record.get("data"))
        self.at(record.get("timestamp"))
        id = digest(record.get("id") or record, self.time)
        text = text_of(data.get("content"))
        if kind in ("session.start", "session.resume"):
            context = record_of(data.get("context"))
            self.remember(
                id=data.get("sessionId"),
                started=data.get("startTime"),
                cwd=context.get("cwd"),
                repository=project_of(
                    text_of(context.get("gitRoot")), is_local=self.source.options.is_local
                ),
                git_branch=context.get("branch"),
            )
        elif kind == "session.title_changed":
            self.title = label_of(data.get("title"), self.title)
        elif self.is_prompt(record):
            self._running.clear()
            self.say("user", building.without_spans(text, _INJECTED_TAGS), id)
        elif kind == "assistant.message":
            self.say("assistant", text, id)
            for call in records_of(data.get("toolRequests")):
                self._start(call.get("name"), call, id)
        elif kind == "tool.execution_start":
            self._start(data.get("toolName"), data, id)
        elif kind == "tool.execution_complete":
            self._complete(data)
        elif kind == "session.task_complete":
            self.say("assistant", text_of(data.get("summary")), id)
        elif kind != "user.message" and not _DROPPED.fullmatch(kind):
            self.source.unknown.add(kind, record)

    def _start(self, tool: object, call: Record, event_id: str) -> None:
        key = label_of(call.get("toolCallId"))
        if tool != "report_intent" and (key is None or key not in self._running):
            self._running.add(key)
            self.call(tool, call.get("arguments"), digest(event_id, key), key)

    def _complete(self, data: Record) -> None:
        key = label_of(data.get("toolCallId"))
        self._running.discard(key)
        error, result = record_of(data.get("error")), record_of(data.get("result"))
        output = _ANSWER.sub("", text_of(error.get("message") or result.get("content")))
        # A command that ran counts as a success, however it ended.
        self.end_call(key, output, data.get("success") is False or bool(_BAD_EXIT.search(output)))


def _is_nested(record: Record) -> bool:
    return bool(record.get("agentId") or record_of(record.get("data")).get("parentToolCallId"))
