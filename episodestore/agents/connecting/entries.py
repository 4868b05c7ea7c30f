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
    unwanted: tuple[str, ...] = ()  # events that an earlier run may have hooked

    def add_to(self, document: Document) -> None:
        self._remove(document, self.unwanted)
        for event in self.events:
            groups = _section(document, "hooks").setdefault(event, [])
            ours = [each for group in groups for each in group.get("hooks", []) if _is_ours(each)]
            for handler in ours:
                _update(handler, self.handler)
            if not ours:
                groups.append({"hooks": [dict(self.handler)]})

    def remove_from(self, document: Document) -> None:
        self._remove(document, self.events + self.unwanted)

    def _remove(self, document: Document, events: tuple[str, ...]) -> None:
        for event in events:
            groups = document.get("hooks", {}).get(event, [])
            for group in [each for each in groups if any(map(_is_ours, each.get("hooks", [])))]:
                group["hooks"] = [each for each in group["hooks"] if not _is_ours(each)]
                if not group["hooks"]:
                    groups.remove(group)
                    _drop_if_empty(document["hooks"], event)
                    _drop_if_empty(document, "hooks")


class CursorHooks(Hooks):
    """Cursor's file has a version, and no groups."""

    def add_to(self, document: Document) -> None:
        document.setdefault("version", 1)
        for event in self.events:
            handlers = _section(document, "hooks").setdefault(event, [])
            for handler in filter(_is_ours, handlers):
                _update(handler, self.handler)
            if not any(map(_is_ours, handlers)):
                handlers.append(dict(self.handler))

    def _remove(self, document: Document, events: tuple[str, ...]) -> None:
        for event in events:
            handlers = document.get("hooks", {}).get(event, [])
            if any(map(_is_ours, handlers)):
                handlers[:] = [each for each in handlers if not _is_ours(each)]
                _drop_if_empty(document["hooks"], event)
                if document == {"version": 1, "hooks": {}}:
                    document.clear()


def _update(handler: Document, ours: Mapping[str, Any]) -> None:
    """What the user has changed besides, such as the timeout, stays."""
    handler.update({key: ours[key] for key in ("command", "shell") if key in ours})


def _is_ours(handler: Mapping[str, Any]) -> bool:
    return bool(_OUR_HOOK.search(str(handler.get("command"))))


def _section(document: Document, key: str) -> Any:
    if key not in document:
        document[key] = {}
    return document[key]


def _drop_if_empty(document: Document, key: str) -> None:
    if not document.get(key):
        document.pop(key, None)
