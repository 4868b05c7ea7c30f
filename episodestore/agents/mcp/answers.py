"""What the tools return: each answer as fields and as text, and within one limit of size."""

import json
from abc import abstractmethod
from typing import Any

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

from episodestore.features.quoting import NOTICE, quoted

# For the text and the fields together, since some clients show a model both.
MOST_CHARACTERS = 8000
ENVELOPE = 200


class Answer(BaseModel):
    @abstractmethod
    def in_words(self) -> str: ...

    def fits(self) -> bool:
        both = json.dumps([self.in_words(), self.model_dump()], ensure_ascii=False)
        return len(both) + ENVELOPE <= MOST_CHARACTERS

    def as_result(self) -> CallToolResult:
        text = TextContent(type="text", text=self.in_words())
        return CallToolResult(content=[text], structured_content=self.model_dump())


class Stored(Answer):
    id: str
    session_id: str
    turns: int
    episodes: int

    def in_words(self) -> str:
        return (
            f"Stored as episode {self.id}, in session {self.session_id} "
            f"(turns: {self.turns}, episodes: {self.episodes})."
        )


class CheckpointStored(Answer):
    id: str
    session_id: str
    checkpoint_type: str
    project: str | None
    git_branch: str | None
    quality_score: float | None
    earlier_quality_scores: list[float]
    new_turns: int
    transcript: str  # what became of it, as a sentence
    session_ended: bool

    def in_words(self) -> str:
        facts: dict[str, Any] = {
            "Project": self.project,
            "Git branch": self.git_branch,
            "Quality score": self.quality_score,
            "Earlier scores": self.earlier_quality_scores or None,
        }
        return "\n".join(
            [
                f"Stored checkpoint {self.id} ({self.checkpoint_type}). {self.transcript}",
                *(f"{name}: {value}" for name, value in facts.items() if value is not None),
                *(["The session is ended."] if self.session_ended else []),
            ]
        )


class Statistics(Answer):
    total_conversations: int
    total_episodes: int
    with_embeddings: int
    embedded_share: float
    last_7_days: int
    projects: dict[str, int]
    projects_left_out: int

    def in_words(self) -> str:
        projects = [f"{name} ({count})" for name, count in self.projects.items()]
        projects += [f"and {self.projects_left_out} more"] if self.projects_left_out else []
        return (
            f"Conversations: {self.total_conversations}\n"
            f"Episodes: {self.total_episodes}\n"
            f"With embeddings: {self.with_embeddings} ({self.embedded_share:.0%})\n"
            f"In the last 7 days: {self.last_7_days}\n"
            f"Projects: {', '.join(projects) or 'none'}"
        )


class Item(BaseModel):
    id: str
    score: float | None = None
    date: str
    project: str | None
    topic: str
    content: str

    def in_words(self) -> str:
        about = [f"id {self.id}", self.date, self.project and f"project {self.project}"]
        score = "" if self.score is None else f"[{self.score:.2f}] "
        return f"{score}{self.topic} ({', '.join(filter(None, about))})\n{self.content}"


class Listing(Answer):
    notice: str = NOTICE
    results: list[Item]
    left_out: int  # for want of room

    def in_words(self) -> str:
        if not self.results:
            return "No episodes found. Try other words, or fewer filters."
        more = f" {self.left_out} more did not fit: narrow the call." if self.left_out else ""
        items = "\n\n".join(item.in_words() for item in self.results)
        return quoted(f"{items}\n\nCall read_episode with an id for the whole of it.{more}")


class Page(Answer):
    notice: str = NOTICE
    id: str
    session_id: str
    project: str | None
    previous_id: str | None
    next_id: str | None
    page: int
    pages: int
    content: str

    def in_words(self) -> str:
        ways = [f"Page {self.page} of {self.pages}."]
        ways += [f"Go on with page={self.page + 1}."] if self.page < self.pages else []
        ways += [f"Earlier episode: {self.previous_id}."] if self.previous_id else []
        ways += [f"Later episode: {self.next_id}."] if self.next_id else []
        return quoted(f"{self.content}\n\n{' '.join(ways)}")


class Review(Answer):
    notice: str = NOTICE
    markdown: str
    has_earlier: bool

    def in_words(self) -> str:
        if not self.markdown:
            return "No tasks found. Try another period, or fewer filters."
        return quoted(f"{self.markdown}\nCall read_episode with an id in brackets for the whole.")
