"""Checkpoint records: episodes of one system turn, which say where the work stood."""

import math
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from pathlib import Path
from typing import Any, Self

import apsw

from episodestore.basics import arguments
from episodestore.basics.conversations import CHECKPOINT_ID_PREFIX, Message
from episodestore.basics.reach import EVERYTHING, Reach
from episodestore.basics.times import now, to_iso
from episodestore.core import Core
from episodestore.ingest import appending, pending
from episodestore.ingest.api import SessionChange
from episodestore.records import Episode
from episodestore.storage import lookup, sessions

LONGEST_TYPE = 100
EARLIER_SCORES = 10


@dataclass(frozen=True)
class Checkpoint:
    type: str
    quality_score: float | None
    note: str | None

    @classmethod
    def checked(cls, core: Core, kind: object, score: object, note: object) -> Self:
        kind = arguments.text(kind, "checkpoint_type").strip()
        if not 0 < len(kind) <= LONGEST_TYPE:
            raise arguments.wrong("checkpoint_type", f"1 to {LONGEST_TYPE} characters", kind)
        note = arguments.optional_text(note, "note")
        return cls(core.cleaner.text(kind), _score(score), note and core.cleaner.text(note))

    def append(
        self,
        db: apsw.Connection,
        session_key: int,
        branch: str | None = None,
        reach: Reach = EVERYTHING,
    ) -> Episode:
        session = sessions.row(db, session_key)
        earlier = lookup.quality_scores(
            db, session.user_key, session.project, EARLIER_SCORES, reach
        )
        facts = {
            "topic": f"Checkpoint ({self.type})",
            "checkpoint_type": self.type,
            "project": session.project,
            "git_branch": branch or session.metadata.get("git_branch"),
            "quality_score": self.quality_score,
            "earlier_quality_scores": earlier,
        }
        at = now()
        record = Message(
            "system",
            self._in_words(facts, at),
            id=CHECKPOINT_ID_PREFIX + secrets.token_hex(8),
            timestamp=at,
        )
        key = appending.append_episode(db, session_key, [record], facts)
        sessions.set_times(db, session_key, None, session.ended_at)  # a record reopens no session
        return lookup.episode(db, key)

    def _in_words(self, facts: dict[str, Any], at: datetime) -> str:
        earlier = ", ".join(f"{score:g}" for score in facts["earlier_quality_scores"])
        lines = {
            "Project": facts["project"],
            "Git branch": facts["git_branch"],
            "Quality score": None if self.quality_score is None else f"{self.quality_score:g}",
            "Earlier scores": earlier,
            "Note": self.note,
        }
        known = [f"{label}: {value}" for label, value in lines.items() if value]
        return "\n".join([f"{facts['topic']} at {to_iso(at)}", *known])


def checkpoint(
    core: Core, user_id: str, session_id: object, kind: object, score: object, note: object
) -> Episode:
    change = SessionChange.checked(core, user_id, session_id)
    record = Checkpoint.checked(core, kind, score, note)
    with core.database.writing() as db:
        key = change.apply(db)
        episode = record.append(db, key)
    pending.finish(core, key)
    return episode


def git_branch(folder: Path) -> str | None:
    """Read from the files: running git in somebody else's repository can run their commands."""
    with suppress(OSError, ValueError):
        for git in (parent / ".git" for parent in (folder, *folder.parents)):
            if git.is_file():  # a worktree
                git = git.parent / git.read_text("utf-8").removeprefix("gitdir:").strip()
            if (git / "HEAD").is_file():
                head = (git / "HEAD").read_text("utf-8")
                return head.partition("ref: refs/heads/")[2].strip()[:250] or None
    return None


def _score(value: object) -> float | None:
    if value is None:
        return None
    with suppress(OverflowError):
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value)
    raise arguments.wrong("quality_score", "a number", value)
