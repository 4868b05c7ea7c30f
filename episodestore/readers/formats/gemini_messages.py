"""The turns in one of Gemini CLI's messages, which holds its tool calls and their results too."""

import re
from datetime import datetime

from episodestore.basics.conversations import Message
from episodestore.readers import building
from episodestore.readers.dates import moment
from episodestore.readers.source import Source
from episodestore.readers.values import (
    Record,
    digest,
    label_of,
    parse_json,
    record_of,
    records_of,
    text_of,
)
from episodestore.readers.work import Work
from episodestore.readers.work.endings import answers_in

_NOISE = re.compile(
    r"<(session_context|hook_context|loaded_context|state_snapshot)>|/[\w:-]+$"
    r"|System: Please continue\.$|This is the Gemini CLI\. We are setting up the context"
    r"|User has manually exited Plan Mode|- \*\*Workspace Directories:|Background execution update:"
)
_EDITOR_CONTEXT = re.compile(
    r"(?ms)^Here is (?:a summary of changes in )?the user's editor context[^\n]*"
    r"(?:\n```json\n.*?(?:^```$|\Z))?"
)
_OWN_COMMAND = re.compile(
    r"(?s)I ran the following shell command:\s*```\w*\n(.*?)\n```"
    r"(?:\s*This produced the following result:\s*```\n?(.*))?"
)
_STOCK_REPLY = re.compile(r"Got it\. Thanks for the (additional )?context!$|<state_snapshot>")
_REFERENCED_FILES = "--- Content from referenced files ---"
_NOTICES = ("info", "warning", "error")
_SHELL = "run_shell_command"
_SHELL_STATUS = re.compile(r"(?m)^Exit Code: (-?\d+)$")
_SHELL_FRAME = re.compile(
    r"(?m)\A(?:Command: (?s:.*?)\nDirectory: .*\n)?Output: (\(empty\))?|^Error: \(none\)$"
    r"|^Exit Code: 0$|^(Signal|Background PIDs|Process Group PGID): .*$"
)
_PLAN_FILE = re.compile(r"\.gemini[/\\].*[/\\]plans[/\\][^/\\]+\.md$")
_PLAN_FEEDBACK = re.compile(r"(?s)Plan rejected\. User feedback: (.*?)(\n\nThe plan is stored|\Z)")


def messages_of(record: Record, source: Source) -> list[Message]:
    time = moment(record.get("timestamp"), source.options.zone)
    own_id = label_of(record.get("id")) or digest(record)
    content, kind = record.get("content"), record.get("type")
    messages: list[Message] = []
    work = Work(messages, source.options)
    if kind == "user":
        text = _typed_words(record.get("displayContent")) or _typed_words(content)
        if ran := _OWN_COMMAND.match(text):
            work.call(_SHELL, {"command": ran[1]}, id=own_id, timestamp=time)
            work.result(own_id, (ran[2] or "").removesuffix("```"), failed=None)
        elif not _NOISE.match(text):
            pictures = building.pictures_in(content)
            messages += building.said("user", text, id=own_id, timestamp=time, pictures=pictures)
    elif kind == "gemini":
        text = "".join(building.texts_in(content)).strip()
        text = "" if _STOCK_REPLY.match(text) else text
        messages += building.said("assistant", text, id=own_id, timestamp=time)
        for call in records_of(record.get("toolCalls")):
            call_id = digest(own_id, call.get("id"), call.get("name"), call.get("args"))
            _add_call(work, call, call_id, time)
    elif kind not in _NOTICES:
        source.unknown.add(kind, record)
    return messages


def _typed_words(content: object) -> str:
    text = building.text_in(content).partition(_REFERENCED_FILES)[0]
    return _EDITOR_CONTEXT.sub("", building.without_spans(text, ["hook_context"])).strip()


def _add_call(work: Work, call: Record, id: str, time: datetime | None) -> None:
    arguments = record_of(call.get("args"))
    if _PLAN_FILE.search(text_of(arguments.get("file_path"))[-1000:]):
        arguments = arguments | {"plan": arguments.get("content")}
    work.call(call.get("name"), arguments, id=id, timestamp=time)
    response = _response(call)
    output = text_of(response.get("error")) or text_of(response.get("output"))
    if call.get("status") == "cancelled":
        return
    if call.get("status") == "error":
        work.result(id, output or text_of(call.get("resultDisplay")), failed=True)
    elif work.is_question(id):
        work.reply(id, answers_in(record_of(parse_json(output)).get("answers")), timestamp=time)
    elif call.get("name") == "exit_plan_mode" and (feedback := _PLAN_FEEDBACK.match(output)):
        work.reply(id, feedback[1], timestamp=time)
    elif call.get("name") == _SHELL:
        # A command that exits with a status of 1 still counts as a successful call.
        failed = _SHELL_STATUS.findall(output)[-1:] not in ([], ["0"])
        work.result(id, _SHELL_FRAME.sub("", output), failed=failed)


def _response(call: Record) -> Record:
    """A result may hold the responses to all of a reply's calls."""
    given = [record_of(part.get("functionResponse")) for part in records_of(call.get("result"))]
    own = [each for each in given if each and each.get("id") in (None, call.get("id"))]
    return record_of(own[0].get("response")) if own else {}
