"""Where programs keep their conversations, and which of the files there are conversations."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_EXTENSIONS = {"Cline": "saoudrizwan.claude-dev", "Roo Code": "rooveterinaryinc.roo-cline"}
# The end of a program's folder, here or in a copy, and the paths of the transcripts inside it.
_OWN_FOLDERS = (
    (r"\.cursor/projects", r"[^/]+/agent-transcripts/.*\.jsonl"),
    (r"User/workspaceStorage", r"[^/]+/chatSessions/[^/]+\.jsonl?"),
    (
        r"User/globalStorage",
        r"(?<=Cursor/User/globalStorage/)state\.vscdb|emptyWindowChatSessions/[^/]+\.jsonl?"
        r"|[^/]+/tasks/[^/]+/api_conversation_history\.json",
    ),
    (r"\.?copilot/session-state", r"([^/]+/events|[^/]+)\.jsonl"),
    (r"\.cline/data/sessions", r".*\.messages\.json"),
)
_OPENCODE = r"opencode[^/]*\.db"


def is_programs_own(path: PurePath) -> bool:
    """Whether this is one of the caches, logs and settings that lie among a program's transcripts.

    There are thousands, so they are not even listed as skipped.
    """
    text = path.as_posix()
    opencode = rf"\.local/share/opencode|{re.escape(_opencode_folder().as_posix().lstrip('/'))}"
    for folder, transcript in (*_OWN_FOLDERS, (opencode, _OPENCODE)):
        if found := re.search(rf"(?:^|/)(?:{folder})/", text):
            return not re.compile(transcript).fullmatch(text, found.end())
    return False


def agent_folders() -> list[tuple[str, Path]]:
    """The folders on this machine in which a program keeps conversations, each with its name."""
    return [(name, path.absolute()) for name, path in _usual_folders() if path.is_dir()]


def _usual_folders() -> Iterator[tuple[str, Path]]:
    home, codex = Path.home(), _folder("CODEX_HOME", ".codex")
    yield "Claude Code", _folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"
    yield "Codex", codex / "sessions"
    yield "archived Codex", codex / "archived_sessions"
    yield "Gemini CLI", home / ".gemini" / "tmp"
    yield "Cursor", home / ".cursor" / "projects"
    yield "Copilot CLI", home / ".copilot" / "session-state"
    yield "OpenCode", _opencode_folder()
    yield "Pi", _folder("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
    yield "Cline", home / ".cline" / "data" / "sessions"
    for editor in _EDITORS:
        user = _settings_folder() / editor / "User"
        if editor == "Cursor":  # its extensions' folders are inside this one
            yield "Cursor's editor's", user / "globalStorage"
            continue
        if editor != "Windsurf":
            yield "Copilot Chat", user / "workspaceStorage"
            yield "Copilot Chat", user / "globalStorage" / "emptyWindowChatSessions"
        for name, extension in _EXTENSIONS.items():
            yield name, user / "globalStorage" / extension


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(f"~/{in_home}"))  # noqa: PTH111


def _opencode_folder() -> Path:
    return _folder("XDG_DATA_HOME", ".local/share") / "opencode"


def _settings_folder() -> Path:
    """Where editors that are built on VS Code keep their data."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return _folder("APPDATA", "AppData/Roaming")
    return _folder("XDG_CONFIG_HOME", ".config")
