"""Where each agent keeps its configuration, and what it needs there."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from episodestore.agents.connecting import shells
from episodestore.agents.connecting.entries import CursorHooks, Hooks, Server
from episodestore.agents.connecting.files import CommandFile, SettingsFile
from episodestore.config.settings import APP_NAME

Files = list[SettingsFile | CommandFile]

# Even with no recall, a start tells us of the transcript, for a checkpoint in the first turn.
EVENTS = ("SessionStart", "Stop", "PreCompact", "SessionEnd")
GEMINI_EVENTS = ("SessionStart", "AfterAgent", "PreCompress", "SessionEnd")
# Cursor documents no way to add context to a prompt, so its prompts are not held up.
CURSOR_EVENTS = ("sessionStart", "stop", "preCompact", "sessionEnd")
HOOK_SECONDS = 3  # the most that Codex allows at a session's end

_CALL = (
    "Call the episodestore tool store_conversation_checkpoint with {}, and a note of a few "
    "sentences: what was done, what was decided, and what is left. Then say what it stored."
)
# Each one's description and prompt. The name in brackets marks the file as ours.
COMMANDS = {
    "checkpoint": (
        f"Save this conversation to memory ({APP_NAME})",
        _CALL.format('checkpoint_type "manual"'),
    ),
    "end": (
        f"Save this conversation and mark it as ended ({APP_NAME})",
        _CALL.format('checkpoint_type "session_end", end_session true'),
    ),
}
# There, /checkpoint is a name of the built-in /rewind.
CLAUDE_CODE_COMMANDS = COMMANDS | {"save-checkpoint": COMMANDS["checkpoint"]}


@dataclass(frozen=True)
class Launch:
    """How an agent runs our two commands, from any folder."""

    mcp: list[str]
    hook: list[str]
    environment: dict[str, str]
    recalls: bool

    def server(self, section: str = "mcpServers", **more: Any) -> Server:
        launch = {**more, "command": self.mcp[0], "args": self.mcp[1:]}
        return Server(section, launch | ({"env": self.environment} if self.environment else {}))

    def handler(self, on_windows: shells.Shell, **more: Any) -> dict[str, Any]:
        shell = on_windows if _is_windows() else shells.posix
        return {"type": "command", "command": shell(self.hook, self.environment), **more}

    def hooks(self, events: tuple[str, ...], on_prompt: str, handler: dict[str, Any]) -> Hooks:
        if self.recalls:
            return Hooks((*events, on_prompt), handler)
        return Hooks(events, handler, unwanted=(on_prompt,))


def _claude_code(launch: Launch) -> Files:
    moved = _named_folder("CLAUDE_CONFIG_DIR")
    home = moved or Path.home() / ".claude"
    # On Windows it would otherwise choose by whether Git Bash is installed.
    shell = {"shell": "powershell"} if _is_windows() else {}
    handler = launch.handler(shells.powershell, timeout=HOOK_SECONDS, **shell)
    return [
        SettingsFile((moved or Path.home()) / ".claude.json", launch.server(type="stdio")),
        SettingsFile(home / "settings.json", launch.hooks(EVENTS, "UserPromptSubmit", handler)),
        *(
            CommandFile(
                home / "commands" / f"{name}.md",
                f"---\ndescription: {description}\n---\n\n{prompt}\n\n$ARGUMENTS\n",
            )
            for name, (description, prompt) in CLAUDE_CODE_COMMANDS.items()
        ),
    ]


def _codex(launch: Launch) -> Files:
    home = _named_folder("CODEX_HOME") or Path.home() / ".codex"
    handler = launch.handler(shells.cmd, timeout=HOOK_SECONDS)
    return [
        SettingsFile(home / "config.toml", launch.server("mcp_servers")),
        SettingsFile(home / "hooks.json", launch.hooks(EVENTS, "UserPromptSubmit", handler)),
    ]


def _gemini(launch: Launch) -> Files:
    home = (_named_folder("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    handler = launch.handler(shells.powershell, name=APP_NAME, timeout=HOOK_SECONDS * 1000)
    hooks = launch.hooks(GEMINI_EVENTS, "BeforeAgent", handler)
    return [
        SettingsFile(home / "settings.json", launch.server(), hooks),
        *(
            CommandFile(
                home / "commands" / f"{name}.toml",
                tomlkit.dumps({"description": description, "prompt": prompt}),
            )
            for name, (description, prompt) in COMMANDS.items()
        ),
    ]


def _claude_desktop(launch: Launch) -> Files:
    home = platformdirs.user_config_path("Claude", appauthor=False, roaming=True)
    if sys.platform == "darwin":  # it does not follow XDG_CONFIG_HOME
        home = Path.home() / "Library" / "Application Support" / "Claude"
    elif local := _is_windows() and _named_folder("LOCALAPPDATA"):  # where an MSIX install looks
        packages = sorted(local.glob("Packages/Claude_*"))
        home = packages[0] / "LocalCache" / "Roaming" / "Claude" if packages else home
    return [SettingsFile(home / "claude_desktop_config.json", launch.server())]


def _cursor(launch: Launch) -> Files:
    home = Path.home() / ".cursor"
    handler = launch.handler(shells.powershell, timeout=HOOK_SECONDS)
    return [
        SettingsFile(home / "mcp.json", launch.server(type="stdio")),
        SettingsFile(home / "hooks.json", CursorHooks(CURSOR_EVENTS, handler)),
    ]


def _is_windows() -> bool:
    return sys.platform == "win32"


def _named_folder(variable: str) -> Path | None:
    named = os.environ.get(variable)
    return Path(named).expanduser().absolute() if named else None


AGENTS: dict[str, Callable[[Launch], Files]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "claude-desktop": _claude_desktop,
    "cursor": _cursor,
}
WITHOUT_HOOKS = ("claude-desktop",)
