"""Cursor's agent transcripts: a message on each line, with no ids and hardly a time."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath

from episodestore.readers import building
from episodestore.readers.agent_sessions import AgentSession, gathered_lines
from episodestore.readers.dates import spelled_moment
from episodestore.readers.interface import Finding
from episodestore.readers.lines import Lines
from episodestore.readers.logs import SUBAGENT_SKIPPED
from episodestore.readers.source import Source
from episodestore.readers.values import Record, is_uuid, record_of, text_of

FORMAT = "cursor"
KIND = "agent"

_CALLS = ("tool_use", "tool_call", "tool-call")
_BLOCKS = (*_CALLS, "text", "image", "thinking", "reasoning", "tool_result", "tool-result", None)
_OPENING_TAG = re.compile(r"(?m)^<([a-z]+(?:_[a-z]+)+|timestamp|rules)>")
_QUERY = re.compile(r"(?m)(?:^|>)<user_query>")
_TIME = re.compile(r"<timestamp>([^<>]{1,80})</timestamp>")
_REDACTED = re.compile(r"(?m)^\[REDACTED\]$|\[REDACTED\]\Z")
_ABOVE_PROJECTS = re.compile(
    r"(?i)([a-z]-)?(users|home)-[^-]+-((code|desktop|dev|documents|git(hub)?|projects|repos|src)-)*"
)


def recognises(source: Source) -> bool:
    return any(
        record.get("role") in ("user", "assistant")
        and "content" in record_of(record.get("message"))
        and not {"type", "content", "session_id", "conversation_id"} & set(record)
        for record in source.records[:5]
    )


def read(source: Source) -> Iterator[Finding]:
    is_subagent = source.path.parent.name == "subagents"
    if is_subagent and not source.options.subagents:
        yield SUBAGENT_SKIPPED
        return
    chat, name = _Transcript(source, {}), source.path.stem
    chat.remember(
        id=name if is_uuid(name) else None,
        parent=source.path.parent.parent.name if is_subagent else None,
    )
    # The file is small, as it holds no tool's output, and is read whole each time.
    lines = Lines(source, FORMAT)
    for conversation in chat.whole(gathered_lines(source) or map(record_of, lines)):
        if not conversation.project and (above := _ABOVE_PROJECTS.match(chat.slug)):
            conversation.project = chat.slug[above.end() :]
        # Only prompts have a time, and a rough one: the editor's database has others for them.
        conversation.has_relative_times = True
        yield conversation
    yield from lines.notices()


class _Transcript(AgentSession):
    format = FORMAT

    def __init__(self, source: Source, state: Record) -> None:
        super().__init__(source, state)
        folders = (f for f in source.path.parents if f.name == "agent-transcripts")
        # The working folder, with a dash for every slash, dot and space.
        self.slug = next((folder.parent.name for folder in folders), "")

    def feed(self, record: Record) -> None:
        role, content = record.get("role"), record_of(record.get("message")).get("content")
        if role not in ("user", "assistant") or content is None:
            if role not in ("system", "tool") and record.get("type") != "turn_ended":
                self.source.unknown.add(role or record.get("type"), record)
            return
        blocks = building.blocks_of(content)
        self.source.unknown.add_others(blocks, _BLOCKS)
        if role == "user":
            self._read_prompt(building.text_in(blocks), blocks)
            return
        for block in blocks:
            if block.get("type") in _CALLS:
                self.call(block.get("name"), block.get("input"), None)
                self._find_folder(record_of(block.get("input")))
            else:
                words = _REDACTED.sub("", building.text_in(block).strip())
                self.say("assistant", words.strip(), None)

    def _read_prompt(self, text: str, blocks: list[Record]) -> None:
        if time := _TIME.search(text):
            self.time = spelled_moment(time[1].rstrip(")"), self.source.options.zone, False)
        if query := _QUERY.search(text):
            text = text[query.end() :].rsplit("</user_query>", 1)[0]
        else:
            text = building.without_spans(text, dict.fromkeys(_OPENING_TAG.findall(text)))
        if text.strip() or building.pictures_in(blocks):
            self.say("user", text, None, blocks)

    def _find_folder(self, arguments: Record) -> None:
        """The paths that the agent works on show which of the slug's dashes were slashes."""
        if "cwd" in self.state or not self.slug:
            return
        for key in ("path", "working_directory", "target_directory"):
            path = PureWindowsPath(text_of(arguments.get(key))[:1000])
            for folder in (path, *path.parents):
                if re.findall(r"[^\W_]+", str(folder).lower()) == self.slug.lower().split("-"):
                    self.remember(cwd=folder.as_posix())
