"""Codex's rollouts in all three shapes: bare items, envelopes with events, and paginated."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from episodestore.basics.conversations import Conversation, Message, Role
from episodestore.readers import building
from episodestore.readers.dates import moment
from episodestore.readers.formats.codex_prompts import identifying_words, typed_words
from episodestore.readers.interface import Finding
from episodestore.readers.logs import SUBAGENT_SKIPPED, Log, follow
from episodestore.readers.projects import name_in
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    digest,
    label_of,
    list_of,
    parse_json,
    record_of,
    text_of,
)
from episodestore.readers.work import Work
from episodestore.readers.work.endings import answers_in

FORMAT = "codex"
KIND = "agent"

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_EVENT_ROLES: dict[str, Role] = {
    "user_message": "user",
    "agent_message": "assistant",
    "UserMessage": "user",
    "AgentMessage": "assistant",
}
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_TURN_EDGES = ("task_started", "task_complete", "turn_aborted", "user_message", "UserMessage")
# Kinds of record that are left out on purpose: they repeat others, or nobody said them.
_UNSPOKEN = re.compile(
    r"(?i).*(reasoning|compact|delta|_begin$|_end$|_call|toolcall|review_?mode|error|warning).*"
    r"|(task|turn|thread|token|collab|tool_search|sub_?agent|inter_agent|guardian|undo|item)_?.*"
    r"|(web_?search|image|hook|mcp_|exec_|apply_patch|request_|session_).*"
    r"|message|agent_message|world_state|ghost_snapshot|plan_update|background_event"
    r"|CommandExecution|FileChange|Extension"
)


def recognises(source: Source) -> bool:
    return bool(source.json and source.json.by_line) and any(
        (record.get("type") in _ENVELOPES and isinstance(record.get("payload"), dict))
        or record.get("record_type") == "state"
        or _is_bare_header(record)
        for record in source.records
    )


def _is_bare_header(record: Record) -> bool:
    return set(record) - {"git", "cwd"} == {"id", "timestamp", "instructions"}


def read(source: Source) -> Iterator[Finding]:
    if not source.bookmark and not source.options.subagents:
        metas = (r.get("payload") for r in source.records if r.get("type") == "session_meta")
        if _is_subagent(record_of(next(metas, None))):
            return iter([SUBAGENT_SKIPPED])
    return follow(source, FORMAT, _Rollout)


def _is_subagent(meta: Record) -> bool:
    return "subagent" in record_of(meta.get("source"))


def _indexed_title(source: Source, thread: str | None) -> str | None:
    homes = [f.parent for f in source.path.parents if f.name in ("sessions", "archived_sessions")]
    if not thread or not homes:
        return None
    index = source.neighbour(homes[0] / "session_index.jsonl").split("\n")
    entries = (record_of(parse_json(line)) for line in reversed(index) if thread in line)
    return label_of(*(entry.get("thread_name") for entry in entries if entry.get("id") == thread))


class _Rollout(Log):
    """Each turn is written as an event and as a response item, in either order.

    Events win, because response items also carry what Codex injects. Until the first event, a
    user's response items are held back: only a reply with no event before it shows that none comes.
    """

    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        self._held: list[Message] = []
        self._work = Work(self.messages, source.options, state)
        if not state.get("renamed"):
            self.title = _indexed_title(source, state.get("id"))

    def is_settled(self, upcoming: Record | None) -> bool:
        return not self._held and not self._work.is_waiting

    def feed(self, record: Record) -> None:
        kind, payload = record.get("type"), record_of(record.get("payload"))
        ordinal = record.get("ordinal")
        if kind == "session_meta" or _is_bare_header(record):
            self._read_meta(payload or record)
        elif type(ordinal) is int and ordinal < self.state.get("own_from", 0):
            return  # a subagent's copy of its parent's history
        elif kind == "event_msg":
            self._read_event(payload, record)
        elif kind == "turn_context":
            self.remember(cwd=payload.get("cwd"))
        elif kind == "response_item" or not payload:
            self._read_item(payload or record, record)
        else:
            self._leave_out(kind, payload)

    def _leave_out(self, kind: object, record: Record) -> None:
        if not _UNSPOKEN.fullmatch(text_of(kind)[:100]):
            self.source.unknown.add(kind, record)

    def _time(self, line: Record) -> datetime | None:
        return moment(line.get("timestamp"), self.source.options.zone)

    def _read_meta(self, meta: Record) -> None:
        thread = label_of(meta.get("id"))
        if "id" not in self.state:
            spawn = record_of(record_of(meta.get("source")).get("subagent")).get("thread_spawn")
            parent = label_of(
                meta.get("forked_from_id"),
                record_of(spawn).get("parent_thread_id"),
                meta.get("session_id") if meta.get("session_id") != thread else None,
            )
            self.remember(id=thread, parent=parent, started=meta.get("timestamp"))
            git = record_of(meta.get("git"))
            self.remember(cwd=meta.get("cwd"), git_branch=git.get("branch"))
            self.remember(repository=name_in(text_of(git.get("repository_url"))))
            self.state["expects_events"] = "cli_version" in meta
            if type(start := meta.get("subagent_history_start_ordinal")) is int:
                self.state["own_from"] = start
            self.title = _indexed_title(self.source, thread)
        elif thread != self.state["id"]:
            self.remember(parent=thread)
        # A fork repeats its ancestors' metas and then their turns. Starting every chain of ids at
        # the oldest ancestor gives each copy the id of its original.
        if "last" not in self.state:
            origin = label_of(meta.get("forked_from_id"), thread)
            self.state["chain"] = digest(origin, meta.get("history_base"))

    def _read_event(self, event: Record, line: Record) -> None:
        if event.get("type") == "thread_name_updated" and label_of(event.get("thread_name")):
            self.title, self.state["renamed"] = label_of(event["thread_name"]), True
        if event.get("type") == "item_completed":
            event = record_of(event.get("item"))
        kind = text_of(event.get("type"))
        if kind in _TURN_EDGES:
            self._work.stop_waiting()
        if kind == "Plan":
            plan_id = f"{self.state.get('chain')}/plan-{digest(event.get('text'))}"
            self._work.call(
                kind, {"plan": event.get("text")}, id=plan_id, timestamp=self._time(line)
            )
            self._work.result(plan_id, "", failed=False)
        elif kind in _EVENT_ROLES:
            self._read_words(_EVENT_ROLES[kind], event, line)
        else:
            self._leave_out(kind, event)

    def _read_words(self, role: Role, event: Record, line: Record) -> None:
        content = event.get("content") or [
            event.get("message"),
            *({"image_url": url} for url in list_of(event.get("images"))),
        ]
        is_first, self.state["has_events"] = not self.state.get("has_events"), True
        held, self._held = self._held, []
        for message in self._said(role, content, line):
            twins = [twin for twin in held if twin.content == message.content]
            if twins and not message.pictures:
                message = replace(message, pictures=twins[-1].pictures)
            if not (is_first and self.state.get("last") == digest(role, message.content)):
                self._add(message)

    def _read_item(self, item: Record, line: Record) -> None:
        kind, role = item.get("type"), item.get("role")
        if kind in _CALLS:
            self._release_held()
            name = text_of(item.get("name")) or text_of(kind).removesuffix("_call")
            self._work.call(
                ".".join(filter(None, [text_of(item.get("namespace")), name])),
                item.get("arguments") or item.get("input") or item.get("action"),
                id=label_of(item.get("call_id"), item.get("id")) or digest(line),
                timestamp=self._time(line),
            )
        elif kind in _OUTPUTS:
            call_id, output = label_of(item.get("call_id")), building.text_in(item.get("output"))
            if self._work.is_question(call_id):
                answers = answers_in(record_of(parse_json(output)).get("answers"))
                self._work.reply(call_id, answers, timestamp=self._time(line))
            else:
                self._work.result(call_id, output, failed=None)
        elif kind == "message" and role == "user":
            if cwd := re.search(r"<cwd>([^<\n]+)</cwd>", building.text_in(item.get("content"))):
                self.remember(cwd=cwd[1])
            for message in self._said("user", item.get("content"), line):
                self._hold(message)
        elif kind == "message" and role == "assistant" and not self.state.get("has_events"):
            self._release_held()
            for message in self._said("assistant", item.get("content"), line):
                self._add(message)
        else:
            self._leave_out(kind, item)

    def _said(self, role: Role, content: object, line: Record) -> list[Message]:
        texts = building.texts_in(content)
        return building.said(
            role,
            "\n\n".join(filter(None, map(identifying_words, texts)) if role == "user" else texts),
            timestamp=self._time(line),
            pictures=building.pictures_in(content),
        )

    def _hold(self, message: Message) -> None:
        is_twin = self.state.get("last") == digest("user", message.content)
        if not (self.state.get("has_events") and is_twin):
            if not self.state.get("has_events") or message.pictures:
                self._held.append(message)
        elif message.pictures and not self.state.get("last_had_pictures"):
            # Its event may be stored already, so the pictures follow as a message of their own.
            picture_id = digest(self.state["chain"], "pictures")
            self.messages.append(replace(message, content="", id=picture_id))

    def _release_held(self) -> None:
        held, self._held = self._held, []
        for message in [] if self.state.get("has_events") else held:
            self._add(message)

    def _add(self, message: Message) -> None:
        words = typed_words(message.content) if message.role == "user" else message.content
        kept = replace(message, content=words, id=self.chained_id(message))
        self.messages += [] if kept.is_empty else [kept]
        self.state["last"] = digest(message.role, message.content)
        self.state["last_had_pictures"] = bool(message.pictures)

    def finish(self) -> list[Finding]:
        if not self.state.get("expects_events"):
            self._release_held()
        return []

    def conversation(self, messages: list[Message]) -> Conversation:
        return self.agent_conversation(FORMAT, messages)
