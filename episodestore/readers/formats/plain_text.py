"""Text and Markdown, cut into turns at speakers' labels. With no labels it is one document."""

import re
from collections.abc import Iterator
from datetime import tzinfo

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import speakers
from episodestore.readers.building import TERMINAL_CODE, said, without_thinking_time
from episodestore.readers.chat_text.fences import Fences, opens_fence, without_closing_rules
from episodestore.readers.chat_text.labels import Label, Labelling, labelling_from, labelling_of
from episodestore.readers.dates import guess_start, moment
from episodestore.readers.growing_text import GrowingText
from episodestore.readers.headers import header_of
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source

FORMAT = "text"
KIND = None

# One exporter of ChatGPT's chats puts this under each heading.
_TIME_TAG = re.compile(r'\s*+<time datetime="([^"]{10,40})"[^<>]*>[^<>]*</time>')
_PAGE_FOOTER = re.compile(r"(ChatGPT|Claude|Gemini) can make mistakes[.,].{0,80}")


def recognises(source: Source) -> bool:
    return True


def resumes(source: Source) -> bool:
    text = GrowingText(source, FORMAT)
    closes_fence = text.state.get("open_fence") and any(map(opens_fence, text.lines[text.first :]))
    return text.goes_on_in_utf_8() and not closes_fence and bool(_appended(text))


def read(source: Source) -> Iterator[Finding]:
    text = GrowingText(source, FORMAT)
    lines = _uncoloured(text.lines)
    labelling = _appended(text) if source.bookmark else labelling_of(lines)
    if not labelling or not labelling.labels:
        yield from _document(lines, source)
        return
    labels = labelling.labels
    turns = _turns(lines, labels, source.options.zone)
    header = header_of(lines[text.first : labels[0].line])
    messages = said("user", header.rest) + [message for turn in turns for message in turn]
    if not messages:
        return
    started_at = next((message.timestamp for message in messages if message.timestamp), None)
    if started_at is None and not source.bookmark:
        started_at, notes = guess_start(source, header.dated)
        yield from notes
    # The last turn may grow, and what lies between the two parties depends on the label after it.
    forms = {label.form for label in labelling.cast}
    last = max(n for n, x in enumerate(labels) if labelling.layout != "dialogue" or x.form in forms)
    left_open = Fences([""] * text.first + lines[text.first :]).left_open
    yield from text.parts(
        Conversation(FORMAT, messages, title=header.title, started_at=started_at),
        len(messages) - sum(map(len, turns[last:])),
        labels[last].line,
        (label.line for label in labelling.cast),
        layout=labelling.layout,
        open_fence=text.state.get("open_fence") or left_open is not None,
    )


def messages_in(text: str, zone: tzinfo) -> list[Message]:
    lines = _uncoloured(text.split("\n"))
    labels = labelling_of(lines).labels
    opening = said("user", "\n".join(lines[: labels[0].line] if labels else lines))
    return opening + [message for turn in _turns(lines, labels, zone) for message in turn]


def _uncoloured(lines: list[str]) -> list[str]:
    return [TERMINAL_CODE.sub("", line) for line in lines]  # a colour would hide a label


def _appended(text: GrowingText) -> Labelling | None:
    return labelling_from(_uncoloured(text.lines), text.first, text.state.get("layout", "names"))


def _document(lines: list[str], source: Source) -> Iterator[Finding]:
    if messages := said("user", "\n".join(lines)):
        header = header_of(lines[:20])
        title = header.title if "\n".join(lines[:20]).lstrip().startswith(("#", "---")) else None
        started_at, notes = guess_start(source, header.dated)
        yield from (speakers.NONE_FOUND, *notes)
        yield Conversation(FORMAT, messages, title=title, started_at=started_at)


def _turns(lines: list[str], labels: list[Label], zone: tzinfo) -> list[list[Message]]:
    """For each label its message, or none."""
    last = next((n for n in reversed(range(len(lines))) if lines[n].strip()), 0)
    ends = [label.line for label in labels[1:]]
    ends.append(last if _PAGE_FOOTER.fullmatch(lines[last].strip()) else len(lines))
    turns = []
    for label, end in zip(labels, ends, strict=False):
        words, time = without_closing_rules([label.text, *lines[label.line + 1 : end]]), label.time
        if tag := _TIME_TAG.match(words):
            words, time = words[tag.end() :], tag[1]
        role, name = speakers.role_and_name(label.speaker)
        words = without_thinking_time(words) if role == "assistant" else words
        turns.append(said(role, words, name=name, timestamp=moment(time, zone)))
    return turns
