"""What a conversation has been told already: places in the store, and never their text.

It is kept in the user's cache, since the store may be locked or read-only. Losing it costs only
a repetition.
"""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import platformdirs

from episodestore.config.settings import APP_NAME

KEPT_SECONDS = 30 * 86_400  # as long as an agent keeps a conversation to resume


class Told:
    def __init__(self, store: Path, user_id: str, conversation: str) -> None:
        name = sha256(json.dumps([str(store.resolve()), user_id, conversation]).encode())
        self._path = platformdirs.user_cache_path(APP_NAME) / "recalled" / name.hexdigest()[:32]

    def marks(self) -> set[str]:
        try:
            return set(self._path.read_text("utf-8", "replace").splitlines())
        except FileNotFoundError:
            return set()

    def add(self, marks: Iterable[str]) -> None:
        if not self._path.exists():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._drop_old_conversations()
        with self._path.open("a", encoding="utf-8") as file:
            file.write("".join(f"{mark}\n" for mark in marks))

    def _drop_old_conversations(self) -> None:
        for other in self._path.parent.iterdir():
            with suppress(OSError):  # another hook is at it too
                if other.stat().st_mtime < time.time() - KEPT_SECONDS:
                    other.unlink()
