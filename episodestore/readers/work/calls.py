"""What a call was for, from arguments that each agent names in its own way."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from episodestore.readers.building import shortened
from episodestore.readers.values import Record, label_of, list_of, parse_json, record_of, text_of

LONGEST_BRIEF = 200
LONGEST_CALL = 8_000
LONGEST_PLAN = 40_000

_COMMAND_KEYS = ("command", "cmd")
_TARGET_KEYS = (
    *("file_path", "notebook_path", "absolute_path", *_COMMAND_KEYS, "pattern", "query", "url"),
    *("path", "dir_path", "filename", "description", "skill", "title"),
)
_RARER_TARGET_KEYS = (
    *("filePath", "target_file", "targetFile", "glob_pattern", "globPattern", "search_term"),
)
# The text of a commit, a pull request or a comment that is made by a tool and not by a command.
_PROSE_KEYS = ("subject", "title", "message", "commit_message", "body")
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
_ASKS = re.compile(r"(?i)ask_?(user|followup|question)|request_user_input|^question$")
# Some agents leave the server's name out of a tool's.
_OWN_TOOL = re.compile(
    r"(?i)episode[-_]?store|(^|__|\.)(store_conversation(_checkpoint)?|search_conversations"
    r"|get_conversation_statistics|get_digest|read_episode|list_recent_episodes)$"
)


@dataclass(frozen=True)
class Call:
    tool: str
    # The tool and its file or command, in a line. Ids are made of it, so it never changes.
    brief: str
    target: str
    command: str
    prose: str
    plan: str
    steps: str
    questions: str

    def text(self, hide_secrets: Callable[[str], str]) -> str:
        # Format 1 kept the brief alone, and a turn stored then can grow into this.
        heading, *rest = _lines(self.tool, self.target)
        text = "\n".join(filter(None, [heading, *rest, self.prose, self.plan, self.steps]))
        longest = LONGEST_PLAN if self.plan else LONGEST_CALL
        return text if len(text) <= longest else shortened(hide_secrets(text), longest)


def parse(tool: object, arguments: object) -> Call | None:
    name = " ".join((label_of(tool) or "").split())
    # Searches of this memory would otherwise be found by the next search for the same words.
    if not name or _OWN_TOOL.search(name):
        return None
    if isinstance(arguments, str):
        parsed = parse_json(arguments)
        arguments = parsed if isinstance(parsed, dict) else {"command": arguments}
    given = record_of(arguments)
    target = _first_of(given, _TARGET_KEYS)
    patched = _PATCHED_FILE.findall(target or text_of(given.get("input")))
    questions = _questions(given) if _ASKS.search(name) else []
    prose = [text for key in _PROSE_KEYS if (text := text_of(given.get(key))) and text != target]
    choices = [choice for question in questions for choice in list_of(question.get("options"))]
    steps = list_of(given.get("todos")) or list_of(given.get("plan"))
    return Call(
        name,
        brief=shortened(_lines(name, " ".join(patched) or target)[0], LONGEST_BRIEF),
        target=" ".join(patched) or target or _first_of(given, _RARER_TARGET_KEYS),
        command="" if patched else _first_of(given, _COMMAND_KEYS),
        prose="\n".join(filter(None, [*prose, _listed(choices)])),
        plan=text_of(given.get("plan")).strip(),
        steps=_listed(steps),
        questions="\n".join(_first_of(each, ("question", "prompt", "title")) for each in questions),
    )


def _lines(tool: str, target: str) -> list[str]:
    """The first line, with its continuations joined, and then the rest as it is."""
    first, *rest = re.split(r"(?<!\\)\n", target.strip(), maxsplit=1)
    return [" ".join([tool, *first.replace("\\\n", " ").split()]), *rest]


def _first_of(arguments: Record, keys: tuple[str, ...]) -> str:
    for key in keys:
        value = arguments.get(key)
        if isinstance(value, list):
            words = [text_of(word) for word in value]
            value = " ".join(words[2:] if words[1:2] in (["-lc"], ["-c"]) else words)
        if text := text_of(value):
            return text
    return ""


def _questions(arguments: Record) -> list[Record]:
    return [record_of(each) for each in list_of(arguments.get("questions"))] or [arguments]


def _listed(items: list[object]) -> str:
    """Steps of a plan, or choices that were offered."""
    keys = ("content", "step", "label", "description")
    parts = ([item, *map(record_of(item).get, keys)] for item in items)
    lines = (": ".join(filter(None, map(text_of, each))) for each in parts)
    return "\n".join(f"- {line}" for line in lines if line)
