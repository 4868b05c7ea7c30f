"""Claude Code's session logs, read in file order so that compactions and rewinds lose nothing."""

from collections.abc import Iterator
from dataclasses import replace

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import building
from episodestore.readers.dates import moment
from episodestore.readers.formats import claude_code_prompts as prompts
from episodestore.readers.interface import Finding
from episodestore.readers.logs import SUBAGENT_SKIPPED, Log, follow
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest, is_uuid, label_of, record_of, text_of
from episodestore.readers.work import Work

FORMAT = "claude-code"
KIND = "agent"

_BOOKKEEPING = {
    "file-history-snapshot": "snapshot",
    "summary": "leafUuid",
    "queue-operation": "operation",
}
_SESSION_FACTS = ("last-prompt", "permission-mode", "mode", "agent-name", "agent-setting")
# Kinds of line and block that are left out on purpose, as holding nothing that somebody said.
_UNSPOKEN_LINES = (
    *(*_BOOKKEEPING, *_SESSION_FACTS, "system", "progress", "attachment", "started", "result"),
    *("pr-link", "frame-link", "relocated", "worktree-state", "bridge-session", "tag"),
    *("task-summary", "content-replacement", "attribution-snapshot"),
)
_KNOWN_BLOCKS = (
    *(*building.TEXT_BLOCKS, None, "thinking", "redacted_thinking", "image", "document"),
    *("tool_use", "tool_result", "server_tool_use", "web_search_tool_result"),
)
# A title replaces one of the same rank or a lower one.
_TITLES = {"custom-title": (3, "customTitle"), "ai-title": (2, "aiTitle")}
_SUMMARY_RANK = 1


def recognises(source: Source) -> bool:
    return bool(source.json and source.json.by_line) and any(map(_is_ours, source.records))


def _is_ours(record: Record) -> bool:
    kind = text_of(record.get("type"))
    if kind in ("user", "assistant"):
        return isinstance(record.get("message"), dict) and bool({"uuid", "sessionId"} & set(record))
    if kind in _BOOKKEEPING:
        return _BOOKKEEPING[kind] in record
    # A session that has only just begun may hold nothing but lines of kinds that we do not know.
    return "sessionId" in record and (kind in (*_TITLES, *_SESSION_FACTS) or "parentUuid" in record)


def read(source: Source) -> Iterator[Finding]:
    if not source.bookmark and not source.options.subagents and _is_subagent(source):
        return iter([SUBAGENT_SKIPPED])
    return follow(source, FORMAT, _Session)


def _is_subagent(source: Source) -> bool:
    spoken = [record for record in source.records if "message" in record]
    return bool(spoken) and all(record.get("isSidechain") for record in spoken)


def _session_id(source: Source) -> str | None:
    """A resumed session begins with the lines of the one before it, and their `sessionId`."""
    if is_uuid(source.path.stem):
        return source.path.stem
    last = None
    for record in source.json.values() if source.json else ():
        if "message" in record_of(record):
            last = label_of(record.get("sessionId"), last)
    return last


class _Thread:
    """The messages of the main conversation or of one subagent."""

    def __init__(self, messages: list[Message], source: Source, state: Record) -> None:
        self.messages = messages
        self.work = Work(messages, source.options, state)
        self._zone = source.options.zone
        # One reply spans several lines, with tool results between them.
        self.reply_id: str | None = None
        self._reply_texts: list[str] = []
        self._reply_from_end = 0

    def feed(self, record: Record) -> None:
        if record.get("type") == "assistant":
            self._add_reply(record)
            return
        before = len(self.messages)
        for block in building.blocks_of(record_of(record.get("message")).get("content")):
            if block.get("type") == "tool_result":
                self._end_call(block, record)
        self._reply_from_end -= len(self.messages) - before
        if prompt := self.prompt_in(record):
            self.reply_id = None
            self.messages += prompt

    def _end_call(self, result: Record, record: Record) -> None:
        call_id = label_of(result.get("tool_use_id"))
        output = building.text_in(result.get("content"))
        time = moment(record.get("timestamp"), self._zone)
        if result.get("is_error") and (feedback := prompts.feedback_in(output)) is not None:
            self.work.reply(call_id, feedback, timestamp=time)
        elif self.work.is_question(call_id) and not result.get("is_error"):
            self.work.reply(call_id, prompts.answers_to_questions(output, record), timestamp=time)
        else:
            self.work.result(call_id, output, failed=bool(result.get("is_error")))

    def prompt_in(self, record: Record) -> list[Message]:
        content = prompts.prompt_content(record)
        text = "\n\n".join(filter(None, map(prompts.typed_words, building.texts_in(content))))
        return building.said(
            "user",
            text,
            id=_line_id(record),
            timestamp=moment(record.get("timestamp"), self._zone),
            pictures=building.pictures_in(content),
        )

    def _add_reply(self, record: Record) -> None:
        message = record_of(record.get("message"))
        if self.reply_id is None or label_of(message.get("id")) != self.reply_id:
            self.reply_id, self._reply_texts = label_of(message.get("id")), []
            if self.reply_id:
                self.work.stop_waiting()
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        time = moment(record.get("timestamp"), self._zone)
        for block in building.blocks_of(message.get("content")):
            text = building.text_in(block).strip()
            if block.get("type") == "tool_use":
                call_id = label_of(block.get("id")) or digest(_line_id(record), block)
                before = len(self.messages)
                self.work.call(block.get("name"), block.get("input"), id=call_id, timestamp=time)
                self._reply_from_end -= len(self.messages) - before
            elif not text or text in self._reply_texts:
                continue
            elif self._reply_texts:
                self._reply_texts.append(text)
                reply = self.messages[self._reply_from_end]
                self.messages[self._reply_from_end] = replace(
                    reply, content=f"{reply.content}\n\n{text}"
                )
            elif begun := building.said("assistant", text, id=_line_id(record), timestamp=time):
                self.messages += begun
                self._reply_texts, self._reply_from_end = [text], -1


def _line_id(record: Record) -> str:
    """The SDK's forks give copied lines new uuids, and note the old ones."""
    original = record_of(record.get("forkedFrom")).get("messageUuid")
    return label_of(original, record.get("uuid")) or digest(
        record.get("timestamp"), record.get("message"), record.get("attachment")
    )


class _Session(Log):
    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        if not source.bookmark:
            state["id"] = _session_id(source)
            if _is_subagent(source):
                agent = label_of(*(record.get("agentId") for record in source.records))
                first_line = label_of(*(record.get("uuid") for record in source.records))
                state |= {"parent": state["id"], "subagent": True}
                state["id"] = f"{state['parent']}-agent-{agent or first_line}"
        self._main = _Thread(self.messages, source, state)
        # Version 1.0 wrote subagents into the main file, each as a chain of its own.
        self._inline: dict[str, _Thread] = {}
        self._chain_of: dict[str | None, str] = {}
        self._summaries: dict[str | None, object] = {}
        self._uuids: set[str | None] = set()

    def is_settled(self, upcoming: Record | None) -> bool:
        if self._inline and self.source.options.subagents:
            return False  # they are yielded at the end, so a bookmark must not pass them
        if self._main.reply_id is None and not self._main.work.is_waiting:
            return True
        if upcoming is None or self._is_inline(upcoming):
            return False
        if upcoming.get("type") == "assistant":
            reply_id = label_of(record_of(upcoming.get("message")).get("id"))
            if reply_id is None:
                return not self._main.work.is_waiting
            return reply_id != self._main.reply_id
        return not self._main.work.is_waiting and bool(self._main.prompt_in(upcoming))

    def _is_inline(self, record: Record) -> bool:
        return bool(record.get("isSidechain")) and not self.state.get("subagent")

    def feed(self, record: Record) -> None:
        uuid = label_of(record.get("uuid"))
        if self._is_inline(record):
            parent = label_of(record.get("parentUuid"))
            chain = label_of(record.get("agentId"), self._chain_of.get(parent), uuid) or ""
            self._chain_of[uuid] = chain
            thread = self._inline.setdefault(chain, _Thread([], self.source, {}))
            if self.source.options.subagents:
                thread.feed(record)
            return
        self.remember(
            cwd=record.get("cwd"),
            git_branch=record.get("gitBranch"),
            parent=record_of(record.get("forkedFrom")).get("sessionId"),
        )
        # A file that began with a copy of another session's lines is that session's fork.
        if (origin := label_of(record.get("sessionId"))) != self.state.get("id"):
            self.remember(parent=origin if "message" in record else None)
        self._look_for_title(record, uuid)
        self._look_for_unknown(record)
        self._main.feed(record)

    def _look_for_unknown(self, record: Record) -> None:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            for block in building.blocks_of(record_of(record.get("message")).get("content")):
                if block.get("type") not in _KNOWN_BLOCKS:
                    self.source.unknown.add(block["type"], block)
        elif kind not in (*_UNSPOKEN_LINES, *_TITLES):
            self.source.unknown.add(kind, record)

    def _look_for_title(self, record: Record, uuid: str | None) -> None:
        kind = text_of(record.get("type"))
        if kind in _TITLES:
            rank, key = _TITLES[kind]
            self._offer_title(rank, record.get(key))
        elif kind == "summary":
            # Summaries of other sessions land in this file too.
            uuid = label_of(record.get("leafUuid"))
            self._summaries[uuid] = record.get("summary")
        elif uuid:
            self._uuids.add(uuid)
        if uuid in self._summaries and uuid in self._uuids:
            self._offer_title(_SUMMARY_RANK, self._summaries[uuid])

    def _offer_title(self, rank: int, title: object) -> None:
        if label_of(title) and rank >= self.state.get("title_rank", 0):
            self.title, self.state["title_rank"] = label_of(title), rank

    def conversation(self, messages: list[Message]) -> Conversation:
        return self.agent_conversation(FORMAT, messages)

    def finish(self) -> list[Finding]:
        if not self.source.options.subagents:
            return [SUBAGENT_SKIPPED for _ in self._inline]
        session = self.state.get("id")
        return [
            replace(self.conversation(t.messages), id=f"{session}-agent-{chain}", parent_id=session)
            for chain, t in self._inline.items()
            if t.messages
        ]
