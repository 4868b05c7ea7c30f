"""Kinds of source, and how much of a user's memory an agent may see."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

SourceKind = Literal["agent", "assistant", "meeting", "messenger", "api"]
KINDS: tuple[SourceKind, ...] = get_args(SourceKind)
KINDS_IN_WORDS: dict[SourceKind, str] = {
    "agent": "coding agents' sessions",
    "assistant": "assistant chats",
    "meeting": "meetings",
    "messenger": "messenger chats",
    "api": "what programs stored",
}


@dataclass(frozen=True)
class Reach:
    """It is fixed when a process starts. Filters can only narrow it."""

    kinds: tuple[SourceKind, ...] = KINDS
    # None is every project, and the sessions that have none.
    projects: tuple[str, ...] | None = None

    @property
    def filters(self) -> dict[str, list[str]]:
        """Its limits, as parameters of SQL."""
        limits: dict[str, list[str]] = {}
        if set(self.kinds) != set(KINDS):
            limits["reach_kinds"] = list(self.kinds)
        if self.projects is not None:
            limits["reach_projects"] = list(self.projects)
        return limits

    def has_project(self, project: str | None) -> bool:
        return self.projects is None or project in self.projects

    def in_words(self) -> str:
        seen = ", ".join(KINDS_IN_WORDS[kind] for kind in self.kinds) or "nothing"
        where = "every project" if self.projects is None else f"only {', '.join(self.projects)}"
        hidden = ", ".join(KINDS_IN_WORDS[kind] for kind in KINDS if kind not in self.kinds)
        return f"{seen}, in {where}" + (f"; not {hidden}" if hidden else "")


EVERYTHING = Reach()
ALL_BUT_MESSENGERS = Reach(tuple(kind for kind in KINDS if kind != "messenger"))


def kind_by_speakers(speakers: Iterable[tuple[str, str | None]]) -> SourceKind:
    """For a format that may hold anything, from roles and names. In doubt, it is private."""
    voices = set(speakers)
    people = {name for role, name in voices if role == "user" and name}
    has_assistant = any(role == "assistant" for role, _ in voices)
    return "assistant" if has_assistant and len(people) <= 1 else "messenger"
