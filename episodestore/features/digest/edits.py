"""Tell from an agent's tool turns which files it changed."""

import re
from collections.abc import Iterable

from episodestore.records import Turn

# Each agent has its own names: Edit, apply_patch, write_file, replace, copilot_createFile.
CHANGING_TOOL = re.compile(
    r"(?i)edit|patch|replace|^write$|(?:write|create|delete|save)_?(?:to_)?file|insert_?content"
)
FAILED = re.compile(r"^Failed\b", re.MULTILINE)


def paths_changed(call: str) -> list[str]:
    heading, _, rest = call.partition("\n")
    tool, _, target = heading.replace("\\", "/").partition(" ")
    if not target or not CHANGING_TOOL.search(tool) or FAILED.search(rest):
        return []
    if "patch" not in tool.lower():
        return [target]
    return [] if target.startswith("*** ") else target.split()  # a patch that names no file


def changes(call: str, name: str) -> bool:
    """Either path may be the end of the other, as when one is relative."""
    paths = (f"/{path.removeprefix('./').lstrip('/')}" for path in paths_changed(call))
    wanted = f"/{name.lstrip('/')}"
    is_whole = name.startswith("/") or name[1:3] == ":/"
    return any(path.endswith(wanted) or (is_whole and wanted.endswith(path)) for path in paths)


def files_changed(turns: Iterable[Turn]) -> tuple[str, ...]:
    calls = (turn.content for turn in turns if turn.role == "tool")
    return tuple(dict.fromkeys(path for call in calls for path in paths_changed(call)))
