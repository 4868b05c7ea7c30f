"""Where each agent keeps its configuration, and what it needs there."""

import os
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from episodestore.agents.connecting.entries import Hooks, Server
from episodestore.agents.connecting.files import CommandFile, SettingsFile
from episodestore.config.settings import APP_NAME

Files = list[SettingsFile | CommandFile]

# SessionStart stores nothing. It tells us of the transcript, for a checkpoint in the first turn.
EVENTS = ("SessionStart", "Stop", "PreCompact", "SessionEnd")
GEMINI_EVENTS = ("SessionStart", "AfterAgent", "PreCompress", "SessionEnd")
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


@dataclass(frozen=True)
class Launch:
    """How an agent runs our two commands, from any folder."""

    mcp: list[str]
    hook: list[str]
    environment: dict[str, str]

    def server(self, section: str = "mcpServers", **more: Any) -> Server:
        launch = {**more, "command": self.mcp[0], "args": self.mcp[1:]}
        return Server(section, launch | ({"env": self.environment} if self.environment else {}))

    def hooks(self, events: tuple[str, ...], **more: Any) -> Hooks:
        if os.name == "nt":
            command = subprocess.list2cmdline([word.replace("\\", "/") for word in self.hook])
        else:
            variables = [f"{name}={value}" for name, value in self.environment.items()]
            command = shlex.join(["env", *variables, *self.hook] if variables else self.hook)
        return Hooks(events, {"type": "command", "command": command, **more})


def _claude_code(launch: Launch) -> Files:
    moved = _named_folder("CLAUDE_CONFIG_DIR")
    home = moved or Path.home() / ".claude"
    return [
        SettingsFile((moved or Path.home()) / ".claude.json", launch.server(type="stdio")),
        SettingsFile(home / "settings.json", launch.hooks(EVENTS, timeout=HOOK_SECONDS)),
        *(
            CommandFile(
                home / "commands" / f"{name}.md",
                f"---\ndescription: {description}\n---\n\n{prompt}\n\n$ARGUMENTS\n",
            )
            for name, (description, prompt) in COMMANDS.items()
        ),
    ]


def _codex(launch: Launch) -> Files:
    home = _named_folder("CODEX_HOME") or Path.home() / ".codex"
    return [
        SettingsFile(home / "config.toml", launch.server("mcp_servers")),
        SettingsFile(home / "hooks.json", launch.hooks(EVENTS, timeout=HOOK_SECONDS)),
    ]


def _gemini(launch: Launch) -> Files:
    home = (_named_folder("GEMINI_CLI_HOME") or Path.home()) / ".gemini"
    hooks = launch.hooks(GEMINI_EVENTS, name=APP_NAME, timeout=HOOK_SECONDS * 1000)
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
    return [SettingsFile(home / "claude_desktop_config.json", launch.server())]


def _cursor(launch: Launch) -> Files:
    return [SettingsFile(Path.home() / ".cursor" / "mcp.json", launch.server(type="stdio"))]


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
