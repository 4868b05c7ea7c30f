"""The link or the command that reopens a conversation where it was held."""

import shlex
from typing import NamedTuple
from urllib.parse import quote

LINKS = {"chatgpt": "https://chatgpt.com/c/", "claude-ai": "https://claude.ai/chat/"}
COMMANDS = {
    "claude-code": "claude --resume",
    "codex": "codex resume",
    "gemini": "gemini --resume",
    "cursor": "agent --resume",
}


class WayBack(NamedTuple):
    link: str | None = None
    resume_command: str | None = None


def way_back(format: str | None, own_id: str, folder: object) -> WayBack:
    """The id and the folder come from a file, so neither may add to the command or the link."""
    if own_id.startswith(("-", ".")) or not own_id.isprintable():
        return WayBack()
    if format in LINKS:
        return WayBack(link=LINKS[format] + quote(own_id, safe=""))
    if format not in COMMANDS:
        return WayBack()
    command = f"{COMMANDS[format]} {shlex.quote(own_id)}"
    if isinstance(folder, str) and folder.startswith("/") and folder.isprintable():
        command = f"cd {shlex.quote(folder)} && {command}"  # agents look by the working folder
    return WayBack(resume_command=command)
