"""Edit an agent's files with care: all else stays, and a file that we cannot parse is refused."""

import json
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from episodestore.agents.connecting.entries import Document, Hooks, Server
from episodestore.config.settings import APP_NAME
from episodestore.errors import InvalidInputError

BACKUP_SUFFIX = ".episodestore-backup"
EMPTY = ("", "{}")


@dataclass(frozen=True)
class Edit:
    path: Path
    text: str | None  # None deletes the file
    report: str

    def apply(self) -> None:
        real = self.path.resolve()  # it may be a link into a repository of dotfiles
        if self.text is None:
            real.unlink()
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        # The agent may be running, and must never see half a file. It may hold keys.
        unfinished = real.with_name(f".{real.name}.{os.getpid()}.partial")
        try:
            unfinished.touch(0o600)
            unfinished.write_bytes(self.text.encode())
            if real.exists():
                shutil.copymode(real, unfinished)
            unfinished.replace(real)
        finally:
            unfinished.unlink(missing_ok=True)


class SettingsFile:
    """JSON or TOML that belongs to the agent, and gets our entries."""

    def __init__(self, path: Path, *entries: Server | Hooks) -> None:
        self.path = path
        self._entries = entries
        self._backup = path.with_name(path.name + BACKUP_SUFFIX)

    def shown(self) -> str:
        return self._with_ours("")

    def connecting(self) -> list[Edit]:
        old = _read(self.path)
        if (new := self._with_ours(old or "")) == old:
            return []
        edits = [Edit(self.path, new, "Wrote")]
        if old is not None and self._needs_backup(old):
            edits.insert(0, Edit(self._backup, old, "Kept a backup in"))
        return edits

    def removing(self) -> list[Edit]:
        old, backup = _read(self.path), _read(self._backup)
        if old is None or not self._has_ours(old):
            return []
        new = self._without_ours(old)
        # If we alone have changed the file, the backup is its very bytes from before.
        is_from_before = backup is not None and not self._has_ours(backup)
        if is_from_before and self._without_ours(self._with_ours(backup or "")) == new:
            return [Edit(self.path, backup, "Restored"), Edit(self._backup, None, "Removed")]
        if new.strip() in EMPTY and not self.path.is_symlink():
            return [Edit(self.path, None, "Removed")]
        return [Edit(self.path, new, "Took our entries out of")]

    def _needs_backup(self, text: str) -> bool:
        """An update of our entries keeps the backup from before they came."""
        if not self._has_ours(text):
            return True
        return not self._backup.exists() and self._without_ours(text).strip() not in EMPTY

    def _has_ours(self, text: str) -> bool:
        return self._without_ours(text) != text

    def _with_ours(self, text: str) -> str:
        return self._edited(text, [entry.add_to for entry in self._entries])

    def _without_ours(self, text: str) -> str:
        return self._edited(text, [entry.remove_from for entry in self._entries])

    def _edited(self, text: str, changes: list[Callable[[Document], None]]) -> str:
        """The same text, to the byte, if the changes change nothing."""
        is_toml = self.path.suffix == ".toml"
        bare = text.removeprefix("\ufeff")
        try:
            before, document = (
                tomlkit.parse(bare) if is_toml else json.loads(bare.strip() or "{}")
                for _ in range(2)
            )
            for change in changes:
                change(document)
        except (ValueError, TOMLKitError) as error:
            raise self._refusal(f"it is not valid {self.path.suffix[1:].upper()}") from error
        except (AttributeError, TypeError) as error:
            raise self._refusal("its settings have an unexpected shape") from error
        if is_toml:
            return text if document.unwrap() == before.unwrap() else tomlkit.dumps(document)
        return text if document == before else _as_json(document, like=text)

    def _refusal(self, reason: str) -> InvalidInputError:
        return InvalidInputError(
            f"nothing was changed, because {self.path} cannot be edited safely: {reason}. "
            "Edit it by hand; `connect` without --write or --remove shows our entries"
        )


@dataclass(frozen=True)
class CommandFile:
    """A slash command. It is wholly ours, unless the user already has one of that name."""

    path: Path
    text: str

    def shown(self) -> str:
        return self.text

    def is_taken(self) -> bool:
        return (old := _read(self.path)) is not None and f"({APP_NAME})" not in old

    def connecting(self) -> list[Edit]:
        # One that is there may have been reworded by the user.
        return [] if self.path.exists() else [Edit(self.path, self.text, "Wrote")]

    def removing(self) -> list[Edit]:
        is_ours = self.path.exists() and not self.is_taken()
        return [Edit(self.path, None, "Removed")] if is_ours else []


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"nothing was changed, because {path} is not UTF-8") from error


def _as_json(document: Document, like: str) -> str:
    indent = found[0] if (found := re.search(r"(?m)^[ \t]+", like)) else "  "
    text = json.dumps(document, indent=indent, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace").decode()  # half an emoji stays an escape
