"""Google Takeout's My Activity for Gemini Apps: an entry for each prompt, and no conversations."""

import re
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.building import said
from episodestore.readers.dates import moment
from episodestore.readers.interface import Finding, Notice
from episodestore.readers.json_stream import EACH
from episodestore.readers.source import Source
from episodestore.readers.values import Record, digest, list_of, record_of, records_of, text_of

FORMAT = "gemini-takeout"
KIND = "assistant"

_PAUSE = timedelta(minutes=30)
_PRODUCT = re.compile(r"Gemini|Bard")
_PREFIX = re.compile(r"(Prompted|Branched|Answered)\s|[^\n:：]{1,40}(:\s|：)")
_CANVAS = "Created Gemini Canvas titled "
_CHAT_LINK = re.compile(r"gemini\.google\.com/(?:app|gem/\w+)/(\w+)")


def _is_ours(entry: Record) -> bool:
    products = map(text_of, [entry.get("header"), *list_of(entry.get("products"))])
    return {"header", "title", "time"} <= set(entry) and any(map(_PRODUCT.search, products))


def recognises(source: Source) -> bool:
    return any(map(_is_ours, source.json.sample(EACH) if source.json else []))


def read(source: Source) -> Iterator[Finding]:
    assert source.json is not None
    entries = list(filter(_is_ours, map(record_of, source.json.values(EACH))))
    prefixes = _prompt_prefixes(entries)
    dated: list[tuple[datetime, str, Record]] = []
    undated = 0
    for entry in reversed(entries):
        title = text_of(entry["title"]).lstrip()
        prefix = next(filter(title.startswith, prefixes), None)
        if prefix is None and not entry.get("safeHtmlItem") and not title.startswith(_CANVAS):
            source.unknown.add("activity", entry.get("subtitles"))
        elif time := moment(entry["time"], UTC):
            dated.append((time, title.removeprefix(prefix or ""), entry))
        else:
            undated += 1
    yield from _conversations(sorted(dated, key=lambda prompt: prompt[0]))
    if undated:
        yield Notice("note", f"prompts left out because their time cannot be read: {undated}")


def _prompt_prefixes(entries: list[Record]) -> list[str]:
    """The word "Prompted" is translated, so it is learned from the entries that have a reply."""
    titles = [text_of(entry["title"]).lstrip() for entry in entries if entry.get("safeHtmlItem")]
    first_words = {re.split(r"(?<=\s)", title, maxsplit=1)[0] for title in titles}
    if len(first_words) == 1 < len(set(titles)) and not all(map(_PREFIX.match, titles)):
        return list(first_words)
    found = {match[0] for title in titles if (match := _PREFIX.match(title))}
    return sorted({"Prompted ", *found})


def _conversations(prompts: list[tuple[datetime, str, Record]]) -> list[Conversation]:
    """Prompts belong together if they link to one chat, or else if no long pause parts them."""
    chats: dict[str, list[Message]] = {}
    key, sitting, last = "", "", None
    for time, prompt, entry in prompts:
        second = f"{time:%Y%m%dT%H%M%S}"  # the HTML has no finer times
        if text_of(entry["title"]).startswith(_CANVAS):  # it names no chat, and follows its prompt
            parts = [text_of(part.get("name")) for part in records_of(entry.get("subtitles"))]
            canvas = "\n\n".join([prompt.removeprefix(_CANVAS), *parts])
            chats.setdefault(key or second, []).extend(
                said("assistant", canvas, id=digest(second, "canvas"), timestamp=time)
            )
            continue
        if link := _CHAT_LINK.search(f"{entry.get('titleUrl')} {entry.get('details')}"):
            key = link[1]
        else:
            if last is None or time - last > _PAUSE:
                sitting = second
            key, last = sitting, time
        reply = "".join(text_of(item.get("html")) for item in records_of(entry.get("safeHtmlItem")))
        chats.setdefault(key, []).extend(
            said("user", prompt, id=digest(second, "user"), timestamp=time)
            + said("assistant", _as_text(reply), id=digest(second, "assistant"), timestamp=time)
        )
    return [
        # Google deletes old activity, so a later export may begin in the middle of a sitting.
        Conversation(FORMAT, messages, f"gemini-{key}", id_is_unique=True, may_copy_history=True)
        for key, messages in chats.items()
        if messages
    ]


def _as_text(html: str) -> str:
    from markdownify import markdownify

    with warnings.catch_warnings(action="ignore"):  # about a reply that looks like a file's name
        return markdownify(
            html,
            heading_style="atx",
            bullets="-",
            strip=["b", "strong", "i", "em", "img"],
            escape_asterisks=False,
            escape_underscores=False,
        )
