"""Cline's and Roo Code's tasks: all that was sent to the model, in a file rewritten whole."""

import re
from collections.abc import Iterator

from episodestore.readers import building
from episodestore.readers.agent_sessions import AgentSession
from episodestore.readers.interface import Finding
from episodestore.readers.logs import SUBAGENT_SKIPPED
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    is_uuid,
    label_of,
    list_of,
    parse_json,
    record_of,
    records_of,
    text_of,
)

FORMAT = "cline"
KIND = "agent"

_BLOCKS = "text image tool_use tool_result thinking redacted_thinking reasoning thoughtSignature"
# With these a model speaks to the user.
_REPLIES = ("attempt_completion", "plan_mode_respond", "act_mode_respond")
_TOOLS = (
    "access_mcp_resource apply_diff apply_patch ask_followup_question browser_action "
    "codebase_search execute_command insert_content list_code_definition_names list_files new_task "
    "read_file replace_in_file search_and_replace search_files switch_mode update_todo_list "
    "use_mcp_tool web_fetch web_search write_to_file"
)
# Before models could call tools, they wrote each call into their reply.
_WRITTEN_CALL = re.compile(rf"(?sm)^<({'|'.join([*_REPLIES, *_TOOLS.split()])})>(.*?)(?:</\1>|\Z)")
_ARGUMENTS = ("command", "path", "question", "query", "url", "result", "response", "tool_name")
_TYPED = re.compile(r"(?m)^<(task|feedback|answer|user_message|user_input)\b[^<>\n]{0,80}>")
# Where such tags are the user's inside a tool's result, and not part of a file that it shows.
_FROM_USER = re.compile(
    r"(?m)(\A|^(The user|New instructions|New message) .{0,300}\n)<(answer|feedback|user_message)>"
)
# It repeats the call's command or question, which may run over many lines.
_RESULT = re.compile(r"(?s)\[(?:[^\n]{1,500}?|\w+ for '.*?)\] Result:\s*")
_RESUMPTION = re.compile(r"(?m)^(?=\[TASK RESUMPTION\])")
_INTERRUPTION = re.compile(r"(?m)^\[Response interrupted by [^\n]{1,300}\]$")
_FOLDER = re.compile(r"(?m)^# Current Work(?:ing|space) Directory \((.+)\) Files$")
_INJECTED = re.compile(r"\s*(\[(ERROR|TASK RESUMPTION|NOTE)\]|# (TODO LIST|task_progress))")
_INJECTED_TAGS = ("environment_details", "mode_notice")
_BAD_EXIT = re.compile(r"(?i)\AThe tool execution failed|\ACommand [^\n]{0,200}\bcode:? [1-9]")


def _is_session(top: Record) -> bool:
    return {"sessionId", "messages", "agent"} <= set(top)


def recognises(source: Source) -> bool:
    first = source.records[0] if source.records else {}
    if first.get("role") != "user":
        return _is_session(first)
    text = building.text_in(first.get("content"))
    return (
        source.path.name == "api_conversation_history.json"
        or text.startswith("<task>\n")
        or "\n<environment_details>\n" in text
    )


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    records = records_of(list(source.json.values(*source.json.records_path)))
    task = _Task(source, {})
    if records and _is_session(session := records[0]):
        if session["agent"] != "lead" and not source.options.subagents:
            yield SUBAGENT_SKIPPED
            return
        manifest = source.path.parent / source.path.name.replace(".messages.", ".")
        facts = record_of(parse_json(source.neighbour(manifest)))
        task.remember(id=session["sessionId"], cwd=facts.get("cwd"))
        task.title = label_of(record_of(facts.get("metadata")).get("title"))
        records = records_of(session["messages"])
    elif is_uuid(name := source.path.parent.name) or re.fullmatch(r"\d{13}", name):
        facts = _history_item(name, source)
        task.remember(id=name, cwd=facts.get("workspace") or facts.get("cwdOnTaskInitialization"))
        task.remember(started=facts.get("ts") if is_uuid(name) else name)
    yield from task.whole(records)


def _history_item(id: str, source: Source) -> Record:
    """Roo has one beside each task, and Cline a list of them all."""
    folder = source.path.parent
    if own := record_of(parse_json(source.neighbour(folder / "history_item.json"))):
        return own
    listed = parse_json(source.neighbour(folder.parent.parent / "state" / "taskHistory.json"))
    return next((item for item in records_of(listed) if item.get("id") == id), {})


class _Task(AgentSession):
    format = FORMAT

    def feed(self, record: Record) -> None:
        if record.get("isSummary") or record.get("isTruncationMarker"):
            return
        self.at(record.get("ts"))
        blocks = building.blocks_of(record.get("content"))
        self.source.unknown.add_others(blocks, [*_BLOCKS.split(), None])
        if record.get("role") == "user":
            self._read_input(blocks)
        elif record.get("role") == "assistant":
            for block in blocks:
                self._read_output(block)
        elif record.get("type") != "reasoning":
            self.source.unknown.add(record.get("role"), record)

    def _read_output(self, block: Record) -> None:
        if block.get("type") == "tool_use":
            self._use(block.get("name"), record_of(block.get("input")), label_of(block.get("id")))
        text = building.without_spans(building.text_in(block), ["thinking", "think"])
        prose, *calls = _WRITTEN_CALL.split(_INTERRUPTION.sub("", text))
        self.say("assistant", prose, None)
        for tool, body, after in zip(calls[::3], calls[1::3], calls[2::3], strict=True):
            arguments = {key: _between(body, key) for key in _ARGUMENTS}
            self._use(arguments["tool_name"] or tool, arguments, None)
            self.say("assistant", after, None)

    def _use(self, tool: object, arguments: Record, key: str | None) -> None:
        if tool in _REPLIES:
            self.say(
                "assistant", text_of(arguments.get("result") or arguments.get("response")), None
            )
            return
        commands = "\n".join(map(text_of, list_of(arguments.get("commands"))))
        files = " ".join(text_of(file.get("path")) for file in records_of(arguments.get("files")))
        self.call(tool, {"command": commands, "path": files} | arguments, None, key)

    def _read_input(self, blocks: list[Record]) -> None:
        """Most of what is sent in the user's name is tools' output and the editor's state."""
        for block in blocks:
            if block.get("type") == "tool_result":
                key = label_of(block.get("tool_use_id"))
                self._read_result(key, block.get("content"), bool(block.get("is_error")))
        sent = building.text_in(blocks)
        if folder := _FOLDER.search(sent):
            self.remember(cwd=folder[1])
        # Prompts that got no reply are sent again with the next one.
        for text in _RESUMPTION.split(building.without_spans(sent, _INJECTED_TAGS)):
            self._read_text(text.strip(), blocks)
            blocks = []

    def _read_text(self, text: str, blocks: list[Record]) -> None:
        if _RESULT.match(text):
            self._read_result(None, text, failed=False)
        elif typed := _typed(text):
            self.say("user", typed, None, blocks)
        elif text and not _INJECTED.match(text):
            self.say("user", text, None, blocks)

    def _read_result(self, key: str | None, content: object, failed: bool) -> None:
        output, outcomes = building.text_in(content), records_of(content)
        if heading := _RESULT.match(output):
            output = output[heading.end() :]
        feedback = text_of(record_of(parse_json(output)).get("feedback"))
        marked = _FROM_USER.search(output)
        if typed := feedback or (marked and _typed(output[marked.start() :])):
            self.work.reply(key, typed, timestamp=self.time)
            return
        for bad in (outcome for outcome in outcomes if outcome.get("success") is False):
            output, failed = f"{text_of(bad.get('result'))}\n{text_of(bad.get('error'))}", True
        self.end_call(key, output, failed or bool(_BAD_EXIT.match(output)) or None)


def _typed(text: str) -> str:
    """The first thing in the tags that mark the user's own words."""
    opening = _TYPED.search(text)
    return text[opening.end() :].partition(f"</{opening[1]}>")[0] if opening else ""


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
