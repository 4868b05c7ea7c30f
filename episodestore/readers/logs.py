"""One conversation that grows line by line, read in chunks with a bookmark after each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import lines as jsonl
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.projects import project_of
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest, label_of, looks_unique

SUBAGENT_SKIPPED = Notice("skipped", "a subagent's transcript; set ingest.subagents to import it")


class Log(ABC):
    """A format's view of the lines. A unit is a run of lines that make their messages together."""

    def __init__(self, source: Source, state: Record) -> None:
        self.source = source
        # Goes into bookmarks: flat, small, and with none of the conversation's words.
        self.state = state
        self.messages: list[Message] = []
        self.title: str | None = None
        self.is_on_shared_line = False

    @abstractmethod
    def feed(self, record: Record) -> None:
        """Add to `messages`. Only those of the open unit may be changed."""

    @abstractmethod
    def conversation(self, messages: list[Message]) -> Conversation:
        """These messages, with what is known of the conversation so far."""

    def is_settled(self, upcoming: Record | None) -> bool:
        """Whether no unit stays open, given the next line, or None at the end of the file."""
        return True

    def finish(self) -> list[Finding]:
        """Called at the end of the file. What it returns comes last."""
        return []

    def remember(self, **facts: object) -> None:
        """Keep in the state the first value that each fact is given."""
        for key, value in facts.items():
            if key not in self.state and (label := label_of(value)):
                self.state[key] = label

    def chained_id(self, message: Message) -> str:
        """An id made of these words and all those before them.

        A reading that starts at a bookmark cannot count how often "yes" was said before it.
        """
        link = digest(self.state.get("chain"), message.role, message.name, message.content)
        # Format 1 left out records that share a line, and the later ids must stay as it had them.
        if not self.is_on_shared_line:
            self.state["chain"] = link
        return link

    def agent_conversation(self, format: str, messages: list[Message]) -> Conversation:
        """A coding agent's session, from the facts `id`, `parent`, `started`, `cwd` and so on."""
        return Conversation(
            format,
            messages,
            id=self.state.get("id"),
            id_is_unique=looks_unique(self.state.get("id")),
            may_copy_history=True,
            project=project_of(
                self.state.get("cwd"),
                self.state.get("repository"),
                is_local=self.source.options.is_local,
            ),
            parent_id=self.state.get("parent"),
            started_at=moment(self.state.get("started"), self.source.options.zone),
            metadata={key: self.state[key] for key in ("cwd", "git_branch") if key in self.state},
        )


@dataclass
class _Mark:
    """A place between two units."""

    offset: int
    messages: int
    state: Record


def follow(source: Source, format: str, make_log: type[Log]) -> Iterator[Finding]:
    lines = jsonl.Lines(source, format)
    log = make_log(source, lines.state)
    started = source.bookmark is not None
    mark = _Mark(lines.offset, 0, dict(log.state))
    chunk_start = lines.offset
    told_title = None
    is_line_open = False

    def chunk(count: int) -> Iterator[Conversation]:
        nonlocal started, told_title
        messages = log.messages[:count]
        del log.messages[:count]
        if messages or (started and log.title != told_title):
            part = log.conversation(messages)
            yield replace(part, continues=started, title=log.title)
            started, told_title = True, log.title

    def commit() -> Iterator[Finding]:
        yield from chunk(mark.messages)
        mark.messages = 0
        # Until there is a conversation, there is nothing for a later reading to continue.
        if started:
            yield from lines.bookmark(mark.offset, mark.state)

    for record in lines:
        if not isinstance(record, dict):
            continue
        # A line without its newline may yet turn out to be damaged, so it closes nothing.
        if not lines.is_mid_line and log.is_settled(None if lines.unterminated else record):
            mark = _Mark(lines.offset, len(log.messages), dict(log.state))
            full = mark.offset - chunk_start >= (source.options.chunk_bytes or jsonl.CHUNK_BYTES)
            if full or mark.messages >= jsonl.CHUNK_MESSAGES:
                yield from commit()
                chunk_start = mark.offset
        log.is_on_shared_line = lines.is_shared
        log.feed(record)
        is_line_open = lines.unterminated
    if not is_line_open and log.is_settled(None):
        mark = _Mark(lines.offset, len(log.messages), dict(log.state))
    yield from commit()
    last = log.finish()
    yield from chunk(len(log.messages))
    yield from last
    yield from lines.notices()
