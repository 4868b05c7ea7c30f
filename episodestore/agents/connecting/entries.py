"""What we put into an agent's files. Each entry can add itself, and take only itself out."""

import re
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any

from episodestore.config.settings import APP_NAME

Document = MutableMapping[str, Any]

_OUR_HOOK = re.compile(r"(-m episodestore|episode-store['\"]?) hook\b")


@dataclass(frozen=True)
class Server:
    section: str
    launch: dict[str, Any]

    def add_to(self, document: Document) -> None:
        servers = document.get(self.section, {})
        if APP_NAME not in servers:
            _section(document, self.section)[APP_NAME] = self.launch
            return
        # What the user has added to our entry, such as a timeout, stays. Our own variables are
        # replaced, or the server and the hook could come to use different settings.
        ours = servers[APP_NAME]
        env = {k: v for k, v in ours.get("env", {}).items() if not k.startswith("EPISODES_")}
        for key, value in (self.launch | {"env": env | self.launch.get("env", {})}).items():
            if ours.get(key, {}) != value:
                ours[key] = value

    def remove_from(self, document: Document) -> None:
        if APP_NAME in document.get(self.section, {}):
            del document[self.section][APP_NAME]
            _drop_if_empty(document, self.section)


@dataclass(frozen=True)
class Hooks:
    """Claude Code, Codex and Gemini CLI share this shape: events, groups, and their handlers."""

    events: tuple[str, ...]
    handler: dict[str, Any]

    def add_to(self, document: Document) -> None:
        for event in self.events:
            groups = _section(document, "hooks").setdefault(event, [])
            ours = [each for group in groups for each in group.get("hooks", []) if _is_ours(each)]
            for handler in ours:
                handler["command"] = self.handler["command"]
            if not ours:
                groups.append({"hooks": [dict(self.handler)]})

    def remove_from(self, document: Document) -> None:
        for event in self.events:
            groups = document.get("hooks", {}).get(event, [])
            for group in [each for each in groups if any(map(_is_ours, each.get("hooks", [])))]:
                group["hooks"] = [each for each in group["hooks"] if not _is_ours(each)]
                if not group["hooks"]:
                    groups.remove(group)
                    _drop_if_empty(document["hooks"], event)
                    _drop_if_empty(document, "hooks")


def _is_ours(handler: Mapping[str, Any]) -> bool:
    return bool(_OUR_HOOK.search(str(handler.get("command"))))


def _section(document: Document, key: str) -> Any:
    if key not in document:
        document[key] = {}
    return document[key]


def _drop_if_empty(document: Document, key: str) -> None:
    if not document.get(key):
        document.pop(key, None)
