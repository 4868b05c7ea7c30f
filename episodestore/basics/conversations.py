"""What goes into the store, whether a reader made it from a file or a caller passed it in."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from episodestore.basics.reach import SourceKind

Role = Literal["user", "assistant", "system", "tool"]

# Opens our Markdown, which is made for people and would come back as a garbled second session.
MARKDOWN_EXPORT_MARK = "<!-- Exported by episodestore -->"
# By this the schema tells a checkpoint record from a transcript's own turns: see 60_capture.sql.
CHECKPOINT_ID_PREFIX = "episodestore-checkpoint-"


@dataclass(frozen=True)
class Picture:
    """An image that came with a message."""

    data: bytes
    caption: str | None = None
    media_type: str | None = None  # known once it has been checked


@dataclass(frozen=True)
class Message:
    """A turn to be."""

    role: Role
    content: str
    name: str | None = None
    # The same in every reading of the source. Messages without one are matched by their words.
    id: str | None = None
    # Aware. A message without one takes the time of the message before it.
    timestamp: datetime | None = None
    pictures: tuple[Picture, ...] = ()
    # Its time is its source's own word, and so tells it from the same words on another day.
    is_dated: bool = False
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    # A framework's own message, of which `content` is the words.
    original: dict[str, Any] | None = field(default=None, hash=False)
    # The first release may have met it and passed it over.
    may_be_overlooked: bool = field(default=False, compare=False)

    @property
    def is_empty(self) -> bool:
        return not self.content.strip() and not self.pictures and not self.original


@dataclass
class Conversation:
    """A conversation as a source tells it, or a part of a long one."""

    format: str
    messages: list[Message]
    id: str | None = None
    # The source's ids name one conversation in the world, as UUIDs do and row numbers do not.
    id_is_unique: bool = False
    # The id comes from the file's name, and so says nothing against a match with another session.
    is_named_by_file: bool = False
    # The id that an earlier release gave it, if that was another.
    former_id: str | None = None
    # Its file may mix conversations, so a later part with this id carries this one on.
    is_interleaved: bool = False
    # These messages carry on the conversation read just before, in this reading or the last one.
    continues: bool = False
    # Forks and resumed sessions in this format repeat another conversation's messages.
    may_copy_history: bool = False
    # The messages' times count from a start that may be a guess, and differ from copy to copy.
    has_relative_times: bool = False
    title: str | None = None
    # Stands in for a title, and so never replaces one.
    fallback_title: str | None = None
    project: str | None = None
    # The source's id of the conversation that this one is a fork, subagent or thread of.
    parent_id: str | None = None
    # The first message's time, if it has none of its own.
    started_at: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    # Where in an archive it was found.
    member: str | None = None
    # The session's object in one of our own JSON exports, with its positions and boundaries.
    exported: dict[str, Any] | None = None
    # What its reader declares. With none, its speakers decide.
    kind: SourceKind | None = None
