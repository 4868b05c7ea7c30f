"""The text that Claude Code's `/export` saves: its screen, with a sign before each turn."""

import re
from collections.abc import Iterator

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.building import TERMINAL_CODE, said
from episodestore.readers.interface import Finding
from episodestore.readers.projects import project_of
from episodestore.readers.source import Source
from episodestore.readers.work import trace

FORMAT = "claude-code-text"
KIND = "agent"

_PROMPTS, _REPLIES = ">❯", "⏺●"
# The others begin a shell command, hidden reasoning, a status, a recap, a box or the logo.
_SIGN = re.compile(rf"[{_PROMPTS}{_REPLIES}!∴✻✽✶✳✢※](?=\s|$)|[╭│╰═─]| ?[▐▝]")
_BANNER = re.compile(r"[ ▐▛█▜▌▝▘▗▖╭─│✻]{2,}(Claude Code v\d|Welcome to Claude Code)")
_RESULT = "⎿"
_CALL = re.compile(r"(?s)(Web Search|[\w:.-]{1,80}(?: - [\w .-]{1,80})?(?: \(MCP\))?)\((.*)\)")
_NARRATION = re.compile(
    r".*\(ctrl\+\w to (expand|see all)\)|Update Todos|Updated plan"
    r"|User (approved|answered|rejected) .*"
    r"|[\w:.-]+ - [\w .-]+ \(MCP\)|API Error.*|\(no content\)"
)
_BARE_COMMAND = re.compile(r"/[\w:-]+(?: is [\w ]{1,60}…)?")
_FOLDER = re.compile(r"(?:▘▘ ▝▝|│ +cwd:) +([~/][^│]*|[A-Z]:\\[^│]*)")


def recognises(source: Source) -> bool:
    lines = [line for line in _lines(source.head) if line.strip()]
    signs = {line[0] for line in lines if _SIGN.match(line)}
    if any(map(_BANNER.match, lines[:2])):
        return bool(signs & {*_PROMPTS, *_REPLIES})
    # Without the banner, a quotation and a list of bullets look much the same.
    is_sure = "⏺" in signs or ("●" in signs and ("❯" in signs or _RESULT in source.head))
    return is_sure and bool(signs & set(_PROMPTS)) and bool(_SIGN.match(lines[0]))


def read(source: Source) -> Iterator[Finding]:
    messages: list[Message] = []
    screen = _lines(source.text())
    for sign, lines in _blocks(screen):
        shown = "\n".join(lines).partition(_RESULT)[0].split("\n")
        words = "\n".join(line for line in shown if not _NARRATION.fullmatch(line.strip())).strip()
        if sign in _PROMPTS and not _BARE_COMMAND.fullmatch(words):
            messages += said("user", words)
        elif sign in _REPLIES and lines[0].startswith("User answered"):
            messages += _answers(lines[1:])
        elif sign in _REPLIES:
            messages += _reply(words)
    if messages:
        banner = [line for line in screen if line.strip()][:12]
        folder = next((found[1].strip() for x in banner if (found := _FOLDER.search(x))), None)
        project = project_of(folder, is_local=source.options.is_local)
        yield Conversation(FORMAT, messages, project=project)


def _lines(text: str) -> list[str]:
    return TERMINAL_CODE.sub("", text).replace("\u00a0", " ").replace("⏺\ufe0f", "⏺").split("\n")


def _blocks(lines: list[str]) -> list[tuple[str, list[str]]]:
    """Each sign, with its lines, which the screen indents by two spaces."""
    blocks: list[tuple[str, list[str]]] = []
    for line in lines:
        if sign := _SIGN.match(line):
            blocks.append((sign[0], [line[2:].rstrip()]))
        elif blocks:
            blocks[-1][1].append(line.removeprefix("  ").rstrip())
    return blocks


def _answers(lines: list[str]) -> list[Message]:
    """Each is shown as `· question → answer`, and wrapped to the screen's width."""
    messages: list[Message] = []
    for item in re.split(rf"(?m)^[ {_RESULT}]*· ", "\n".join(lines))[1:]:
        question, _, answer = " ".join(item.split()).partition(" → ")
        messages += said("assistant", question) + said("user", answer)
    return messages


def _reply(words: str) -> list[Message]:
    if call := _CALL.fullmatch(words):
        tool = call[1].removesuffix(" (MCP)")
        return trace(tool, {"command": call[2]}, id=None, timestamp=None)
    return said("assistant", words)
