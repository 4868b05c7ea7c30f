"""Aider's `.aider.chat.history.md`: many sessions in one Markdown file, with nothing escaped."""

import re
from collections.abc import Iterator
from itertools import groupby

from episodestore.basics.conversations import Conversation, Message, Role
from episodestore.readers.building import said
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding, ReadOptions
from episodestore.readers.projects import project_of
from episodestore.readers.source import Source
from episodestore.readers.values import digest
from episodestore.readers.work import Work
from episodestore.readers.work.errors import has_report

FORMAT = "aider"
KIND = "agent"

_START = re.compile(r"(?m)^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) *$")
# A reply's own headings and quotations look alike, but Aider ends its lines in two spaces.
_PROMPT = re.compile(r"(?m)^#### .*  $")
_OUTPUT = re.compile(r"(?m)^> .*  $")
_SIGNS = re.compile(r"(?m)^> (Applied edit to |Aider v\d|Tokens: \d|Added .* to the chat)")
_COMMAND = re.compile(r"(?s)/([a-z-]+)(?:\s+(.*))?|!.*|<blank>")
_SPOKEN_COMMANDS = ("ask", "code", "architect", "context", "help")
_APPLIED = "Applied edit to "
_EDIT = re.compile(rf"(?m)^{_APPLIED}(.+)")
_ROUTINE = re.compile(
    r"(?m)^(Applied edit to|Commit|You can use /undo|(## )?Running:?|.*\(Y\)es/)[ (].*"
)
_COMMIT = re.compile(r"(?m)^Commit [0-9a-f]{7,40} .+")
_CHECK = re.compile(r"(?m)^(?:## Running:|Running) (.+)")
_WEBSITE_MARKUP = re.compile(r'<div class="chat-transcript".*|</div>')


def recognises(source: Source) -> bool:
    if _START.search(source.head):
        return True
    has_output = _SIGNS.search(source.head) or source.path.name.startswith(".aider")
    return bool(has_output) and "\n#### " in f"\n{source.head}"


def read(source: Source) -> Iterator[Finding]:
    text = source.text()
    # An editor may have trimmed the spaces, and then every such line has to count.
    ending = "  " if _PROMPT.search(text) or _OUTPUT.search(text) else ""
    project = project_of(str(source.path.parent)) if source.path.name.startswith(".aider") else None
    before, *sections = _START.split(text)
    if 'class="chat-transcript"' in before:
        lines = before[before.index('<div class="chat-transcript"') :].split("\n")
        before = "\n".join(line for line in lines if not _WEBSITE_MARKUP.fullmatch(line))
    for started, body in [(None, before), *zip(sections[::2], sections[1::2], strict=True)]:
        messages = _messages(body, ending, source.options)
        if not messages:
            continue
        # Two projects may start a session in the same second.
        key = f"aider-{started.replace(' ', 'T')}-" if started else None
        yield Conversation(
            FORMAT,
            messages,
            id=key and key + digest(messages[0].content)[:8],
            id_is_unique=key is not None,
            project=project or None,
            started_at=moment(started, source.options.zone),
        )


def _messages(body: str, ending: str, options: ReadOptions) -> list[Message]:
    def author(line: str) -> Role:
        if line.endswith(ending) and line.startswith("#### "):
            return "user"
        is_output = line.startswith("> ") and (line.endswith(ending) or _SIGNS.match(line))
        return "tool" if is_output or line == f">{ending}" else "assistant"

    messages: list[Message] = []
    for role, run in groupby(body.split("\n"), author):
        if role == "user":
            messages += said(role, _typed("\n".join(line[5:].rstrip() for line in run)))
        elif role == "assistant":
            messages += said(role, "\n".join(run))
        else:
            output = "\n".join(line[2:].rstrip() for line in run)
            _add_edits(output, Work(messages, options))
    return messages


def _add_edits(output: str, work: Work) -> None:
    """Aider commits and checks a reply's edits together, so the last edit tells of both.

    They get no turns of their own: with no ids, a session is known again by its run of turns.
    """
    *earlier, last = _EDIT.findall(output) or [None]
    for path in earlier:
        work.call("edit", {"path": path}, id=None, timestamp=None)
    if last:
        commits = [line[0] for line in _COMMIT.finditer(output)]
        checks = [line[0].removeprefix("## ") for line in _CHECK.finditer(output)]
        told = {"path": last, "message": "\n".join(dict.fromkeys(commits + checks))}
        work.call("edit", told, id=None, timestamp=None)
        printed = _ROUTINE.sub("", output[output.rindex(_APPLIED) :])
        work.result(None, printed, failed=has_report(printed))


def _typed(prompt: str) -> str:
    if command := _COMMAND.fullmatch(prompt):
        return (command[2] or "") if command[1] in _SPOKEN_COMMANDS else ""
    return prompt
