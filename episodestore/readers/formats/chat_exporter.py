"""Markdown and JSON from the ChatGPT Exporter extension and its siblings for other assistants."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers import exports
from episodestore.readers.building import said, without_thinking_time
from episodestore.readers.chat_text.fences import Fences, is_rule, without_closing_rules
from episodestore.readers.dates import guess_start, spelled_moment
from episodestore.readers.interface import Finding, ReadOptions
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import Record, label_of, record_of, records_of, text_of

FORMAT = "chat-exporter"
KIND = "assistant"

_PROMPTS = ("Prompt", "User", "user")
_LABEL = re.compile(r"## (Prompt|Response):\s*")
_NEWER_LABEL = re.compile(r"## (User|Assistant):\s*")
_FIELD = re.compile(r"\*\*(User|Created|Updated|Exported|Link):\*\*(.*)|(Exported) on\b.*")
_FOOTER = re.compile(r"Powered by \[\w+ Exporter\]\(\S+\)\s*")
_STAMP = re.compile(
    r"\s*+(?:> )?(\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?,? \d\d?:\d\d(?::\d\d)?(?:\s[APap][Mm])?)"
    r"(?: · \S+)? *(?:\n|\Z)"
)
_REASONING = re.compile(r"(?ms)^````plaintext\nThought process\b.*?(?:^````$|\Z)")


def recognises(source: Source) -> bool:
    if source.json:
        return any({"role", "say"} <= set(turn) for turn in source.json.sample("messages", EACH))
    lines = source.head.split("\n")
    labels = _labels(lines)
    above = [line.strip() for line in lines[: min(labels, default=0)]]
    if any(line.startswith("**Exported:**") for line in above[:12]):
        return True
    return set(labels.values()) == {"Prompt", "Response"} and not _unheaded(above)


def read(source: Source) -> Iterator[Finding]:
    if source.json:
        return exports.convert_each(source.json.values(), source, _from_json)
    return _read_markdown(source)


def _from_json(chat: Record, source: Source) -> Conversation:
    facts = record_of(chat.get("metadata"))
    spelled = text_of(record_of(facts.get("dates")).get("created"))
    previous = created = spelled_moment(spelled, source.options.zone, False)
    messages: list[Message] = []
    for turn in records_of(chat.get("messages")):
        time = _time(text_of(turn.get("time")), previous, source.options)
        previous = time or previous
        is_prompt = turn.get("role") in _PROMPTS
        messages += _turn(text_of(turn.get("say")), time, is_prompt=is_prompt)
    return Conversation(FORMAT, messages, title=label_of(facts.get("title")), started_at=created)


def _read_markdown(source: Source) -> Iterator[Finding]:
    lines = source.text().rstrip().split("\n")
    if _FOOTER.fullmatch(lines[-1]):
        lines.pop()
    labels = _labels(lines)
    starts = list(labels)
    above = [line.strip() for line in lines[: starts[0] if starts else None]]
    fields = {field[1]: field[2] for line in above if (field := _FIELD.fullmatch(line))}
    # The header has the month first, whatever the browser's language.
    created = spelled_moment(fields.get("Created", "").strip(), source.options.zone, False)
    messages = said("user", "\n".join(_unheaded(above)))
    previous = created
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        words = without_closing_rules(lines[start + 1 : end])
        time = None
        if stamp := _STAMP.match(words):
            words, time = words[stamp.end() :], _time(stamp[1], previous, source.options)
            previous = time or previous
        messages += _turn(words, time, is_prompt=labels[start] in _PROMPTS)
    if not messages:
        return
    if previous is None:
        created, notes = guess_start(source)
        yield from notes
    title = next((line[2:].strip() for line in above if line.startswith("# ")), None)
    yield Conversation(FORMAT, messages, title=title, started_at=created)


def _labels(lines: list[str]) -> dict[int, str]:
    """The headings that begin turns, all in the words of the first."""
    fenced = Fences(lines).inside
    labels: dict[int, str] = {}
    layout = None
    for number, line in enumerate(lines):
        layout = layout or next((x for x in (_LABEL, _NEWER_LABEL) if x.fullmatch(line)), None)
        if number not in fenced and (label := layout and layout.fullmatch(line)):
            labels[number] = label[1]
    return labels


def _unheaded(above: list[str]) -> list[str]:
    """The words above the first turn that are not part of the header."""
    filled = [line for line in above if line and not is_rule(line) and not _FIELD.fullmatch(line)]
    return filled[1:] if filled and filled[0].startswith("# ") else filled


def _turn(words: str, time: datetime | None, *, is_prompt: bool) -> list[Message]:
    if is_prompt:
        return said("user", words, timestamp=time)
    return said("assistant", without_thinking_time(_REASONING.sub("", words)), timestamp=time)


def _time(stamp: str, previous: datetime | None, options: ReadOptions) -> datetime | None:
    """A turn's stamp follows the browser's language, so take the reading that follows on best."""
    day_first, month_first = (spelled_moment(stamp, options.zone, first) for first in (True, False))
    if day_first == month_first or not (day_first and month_first):
        return day_first or month_first
    if previous:
        since = previous - timedelta(days=1)
        return min(day_first, month_first, key=lambda time: (time < since, abs(time - previous)))
    return {"day-first": day_first, "month-first": month_first}.get(options.date_order)
