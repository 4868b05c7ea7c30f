"""WhatsApp's exported chats, from iOS and Android, in any locale's spelling of dates."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from episodestore.basics.conversations import Conversation, Message
from episodestore.readers.building import said
from episodestore.readers.dates import NUMERIC_DATE, in_zone, is_day_first
from episodestore.readers.interface import Finding
from episodestore.readers.source import Source
from episodestore.readers.speakers import cast_of
from episodestore.readers.values import digest

FORMAT = "whatsapp"

_MARK = "\u200e"
_SPACES = str.maketrans({"\u202f": " ", "\u00a0": " "} | dict.fromkeys("\u200f\u202a\u202b\u202c"))
_AFTERNOON = ("p", "下午", "晚上", "午後", "오후", "nachm", "abends")
_HEADER = re.compile(
    rf"(?im)^{_MARK}?(?P<bracket>\[)?(?P<date>{NUMERIC_DATE})(?:,| à| um)? "
    r"(?P<before>上午|下午|晚上|午前|午後|오전|오후)? ?"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    r"(?:[ _]?(?P<after>[ap]\.? ?m|vorm|nachm|abends)\.?)?(?(bracket)\] | [-–] )"
)
_SENDER = re.compile(r"(?s)(?:~ ?)?([^:\n]{1,80}):(?: |\n|$)(.*)")
# Android's notices have no sender, but one may quote a group's name that has a colon in it.
_NOTICE = re.compile(r'["“„«]| changed the | created group ')
_PLACEHOLDER = re.compile(
    r"(?i)<[^<>\n]{0,40}(omit|omis|omess|ausgeschlossen|weggelaten|ocult|медиа|省略|略去)[^<>\n]{0,20}>"
    r"|(image|video|audio|sticker|gif|document|contact card) omitted|null"
    r"|(this message was deleted|you deleted this message|missed (voice|video) call"
    r"|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht|se eliminó este mensaje"
    r"|eliminaste este mensaje|ce message a été supprimé|vous avez supprimé ce message"
    r"|mensagem apagada|questo messaggio è stato eliminato|dit bericht is verwijderd)\.?"
)
_ATTACHMENT = re.compile(
    r"<\w+ ?: ([^<>\n]{1,200}\.\w{3,4})>"
    r"|^([\w-]+-WA\d+\.\w+|[^\n]{1,200}\.\w{3,4}(?= \(file)) \([^()\n]+\)"
)
_EDITED = re.compile(r"(?i) ?<(this message was edited|diese nachricht wurde bearbeitet)\.?>$")
_CHAT_NAME = re.compile(r"(?i)WhatsApp[ -]Chat (?:with|mit|met|-) (.+?)(?: \(\d+\))?$")


def recognises(source: Source) -> bool:
    lines = [line for line in source.head.translate(_SPACES).split("\n") if line.strip()]
    has_header = any(_HEADER.match(line) for line in lines[:3])
    return has_header and any(_SENDER.match(_HEADER.sub("", x)) for x in lines if _HEADER.match(x))


def read(source: Source) -> Iterator[Finding]:
    text = source.text().translate(_SPACES)
    headers = list(_HEADER.finditer(text))
    day_first = is_day_first([header["date"] for header in headers], source.options)
    ends = [header.start() for header in headers[1:]] + [len(text)]
    occurrences: Counter[str] = Counter()
    messages: list[Message] = []
    for header, end in zip(headers, ends, strict=True):
        spoken = _SENDER.match(text[header.end() : end])
        if not spoken or (not header["bracket"] and _NOTICE.search(spoken[1])):
            continue
        name = spoken[1].replace(_MARK, "").strip()
        words, attached = _words_and_attachment(spoken[2])
        time = _local_time(header, day_first)
        # To the minute, since Android gives no seconds, and with no zone, which may be corrected.
        key = digest(time and time.replace(second=0), name, words)
        occurrences[key] += 1
        messages += said(
            "user",
            words,
            name=name,
            id=digest(key, occurrences[key]),
            timestamp=time and in_zone(time, source.options.zone),
            pictures=source.pictures(attached),
        )
    # Chat logs of other programs have such lines too, with "User" and "Assistant" for names.
    cast = cast_of(message.name or "" for message in messages)
    if {role for role, _ in cast.values()} >= {"user", "assistant"}:
        messages = [
            replace(m, role=cast[m.name or ""][0], name=cast[m.name or ""][1]) for m in messages
        ]
    # iOS calls every chat `_chat.txt`, and names only the zip or the folder around it.
    places = (source.path.stem, source.archive, source.path.parent.name)
    title = next((named[1] for place in places if (named := _CHAT_NAME.search(place))), None)
    if messages:
        yield Conversation(FORMAT, messages, id=title and f"whatsapp-{title}", title=title)


def _words_and_attachment(body: str) -> tuple[str, str]:
    words = _EDITED.sub("", body.replace(_MARK, "").strip())
    if attachment := _ATTACHMENT.search(words):
        return words.replace(attachment[0], "").strip(), attachment[1] or attachment[2]
    first_line, _, caption = words.partition("\n")
    if _PLACEHOLDER.fullmatch(first_line):
        return caption, ""
    # iOS begins every notice and placeholder with the mark, in any language.
    is_notice = body.startswith(_MARK) and not caption and "://" not in words
    return "" if is_notice else words, ""


def _local_time(header: re.Match[str], day_first: bool) -> datetime | None:
    first, month, last = map(int, re.findall(r"\d+", header["date"]))
    year, day = (first, last) if first > 31 else (last, first)
    if (first <= 31 and not day_first and day <= 12) or month > 12:
        day, month = month, day
    hour = int(header["hour"])
    if half := (header["after"] or header["before"] or "").lower():
        hour = hour % 12 + 12 * half.startswith(_AFTERNOON)
    clock = (hour, int(header["minute"]), int(header["second"] or 0))
    try:
        return datetime(year + 2000 * (year < 100), month, day, *clock)  # noqa: DTZ001
    except ValueError:
        return None
