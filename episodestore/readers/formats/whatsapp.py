"""WhatsApp's exported chats, from iOS and Android, in any locale."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise

from episodestore.basics.conversations import Conversation, Message
from episodestore.errors import UnreadableError
from episodestore.readers.building import ROLES, TERMINAL_CODE, newly_read, said
from episodestore.readers.chat_text.placeholders import MARK, words_and_attachment
from episodestore.readers.chat_text.quotations import DISORDER, SENDER, own_stamps
from episodestore.readers.chat_text.stamps import Stamp, stamp_of, stamps_in
from episodestore.readers.dates import in_zone, is_day_first
from episodestore.readers.growing_text import GrowingText
from episodestore.readers.interface import Finding, ReadOptions
from episodestore.readers.source import Source
from episodestore.readers.speakers import cast_of, with_whole_names
from episodestore.readers.speech import zoom_chat
from episodestore.readers.values import digest

FORMAT = "whatsapp"
KIND = "messenger"

_SPACES = str.maketrans({"\u202f": " ", "\u00a0": " "} | dict.fromkeys("\u200f\u202a\u202b\u202c"))
# Android's notices have no sender, but one may quote a group's name that has a colon in it.
_NOTICE = re.compile(r" changed the | created group ")
_QUOTATION_MARKS = re.compile(r'["“”„«»「」]')
_CHAT_NAME = re.compile(r"(?i)WhatsApp[ -]Chat (?:with|mit|met|-) (.+?)(?: \(\d+\))?$")


class _Chat:
    def __init__(self, source: Source) -> None:
        self.text = GrowingText(source, FORMAT)
        self.lines = list(map(_plain, self.text.lines))
        found = stamps_in(self.lines)
        examples = [stamp for stamp in found if stamp.line < self.text.first]
        self.stamps = own_stamps(found[len(examples) :], self.lines)
        self._all = examples + self.stamps
        self.day_first = _orders(self._all, source.options)
        self.times = [stamp.time(day_first=self.day_first[stamp.style]) for stamp in self.stamps]
        sent = {s.line: (name, _text(s.rest)) for s in self._all if (name := _name(s))}
        whole = with_whole_names(list(sent.values()))
        self.names = {line: name for line, (name, _) in zip(sent, whole, strict=True)}
        self._colon_examples = _colon_examples(sent)
        self.cast = cast_of(set(self.names.values()))
        # Chat logs of other programs have such lines too, with "User" and "Assistant" for names.
        self.has_assistant = {role for role, _ in self.cast.values()} >= {"user", "assistant"}

    def next_examples(self, style: object) -> list[int]:
        """The lines that show the order of day and month, the clock, the names and the roles."""
        shown: dict[object, int] = {}
        for stamp in self._all:
            shown.setdefault(ROLES.get(_name(stamp).lower()) if _name(stamp) else "", stamp.line)
            if stamp.style == style:
                first, middle, hour = map(int, stamp.parts.group("first", "middle", "hour"))
                shown.setdefault((first > 12, middle > 12, first == middle, hour > 12), stamp.line)
                shown.setdefault((stamp.words,), stamp.line)
        return [*shown.values(), *self._colon_examples]


def recognises(source: Source) -> bool:
    lines = [line for line in _plain(source.head).split("\n") if line.strip()]
    if any(map(zoom_chat.is_label, lines[:1])):  # a dash in a name may look like a stamp's end
        return False
    has_stamp = any(stamp_of(0, line) for line in lines[:3])
    return has_stamp and any(_name(stamp) for line in lines if (stamp := stamp_of(0, line)))


def resumes(source: Source) -> bool:
    """Whether the new lines simply go on: in one style, in order, and read as the old ones were."""
    try:
        chat = _Chat(source)
    except UnreadableError:
        return False
    text, stamps, minutes = chat.text, chat.stamps, list(map(_minute, chat.times))
    return (
        text.goes_on_in_utf_8()
        and [stamp.line for stamp in stamps[:1]] == [text.first]
        and len({stamp.style for stamp in stamps}) == 1
        and all(one and other and one <= other for one, other in pairwise(minutes))
        and chat.day_first[stamps[0].style] == text.state.get("day_first")
        and chat.has_assistant == text.state.get("has_assistant")
    )


def read(source: Source) -> Iterator[Finding]:
    chat = _Chat(source)
    turns = list(_turns(chat, source))
    messages = [message for turn in turns for message in turn]
    # iOS calls every chat `_chat.txt`, and names only the zip or the folder around it.
    places = (source.path.stem, source.archive, source.path.parent.name)
    title = next((named[1] for place in places if (named := _CHAT_NAME.search(place))), None)
    if not messages:
        return
    # Repeats are counted within a minute, so the next reading begins where a minute does.
    last = max({_minute(time): n for n, time in reversed(list(enumerate(chat.times)))}.values())
    yield from chat.text.parts(
        Conversation(
            FORMAT, messages, id=title and f"whatsapp-{title}", is_named_by_file=True, title=title
        ),
        sum(map(len, turns[:last])),
        chat.stamps[last].line,
        chat.next_examples(chat.stamps[last].style),
        day_first=chat.day_first[chat.stamps[last].style],
        has_assistant=chat.has_assistant,
    )


def _turns(chat: _Chat, source: Source) -> Iterator[list[Message]]:
    """For each stamp its message, or none."""
    ends = [stamp.line for stamp in chat.stamps[1:]] + [len(chat.lines)]
    occurrences: Counter[str] = Counter()
    told: set[str] = set()
    previous = None
    for stamp, time, end in zip(chat.stamps, chat.times, ends, strict=False):
        label, name = _name(stamp), chat.names.get(stamp.line, "")
        lines = [stamp.rest, *chat.lines[stamp.line + 1 : end]]
        text = _text("\n".join(lines)) if name else ""
        read = partial(
            words_and_attachment,
            is_ios=not stamp.is_android,
            has_media=chat.lines[stamp.line].startswith(MARK),
        )
        words, attached = read(text)
        # To the minute, since Android gives no seconds, and with no zone, which may be corrected.
        key = digest(_minute(time), label, words)
        if name != label:  # only now, since the id must not change when more lines show the name
            words, attached = read(text := text[len(name) - len(label) :])
        if time and previous and previous - time > (timedelta() if occurrences[key] else DISORDER):
            occurrences.clear()  # another export begins, and may tell the same messages again
        previous = _minute(time) or previous
        occurrences[key] += 1
        id = digest(key, occurrences[key])
        timestamp = time and in_zone(time, source.options.zone)
        pictures = source.pictures(attached)
        role, shown = chat.cast[name] if name and chat.has_assistant else ("user", name)
        turn = said(role, words, name=shown, id=id, timestamp=timestamp, pictures=pictures)
        yield [] if id in told else newly_read(turn, text.startswith(MARK))
        told.add(id)


def _plain(text: str) -> str:
    return TERMINAL_CODE.sub("", text).translate(_SPACES)


def _minute(time: datetime | None) -> datetime | None:
    return time and time.replace(second=0)


def _name(stamp: Stamp) -> str:
    """The sender up to the first colon, or nothing for a notice."""
    spoken = SENDER.match(stamp.rest)
    name = spoken[1].replace(MARK, "").strip() if spoken else ""
    is_in_quotation = len(_QUOTATION_MARKS.findall(name)) % 2
    return "" if stamp.is_android and (is_in_quotation or _NOTICE.search(name)) else name


def _text(rest: str) -> str:
    """What follows the first colon."""
    spoken = SENDER.match(rest)
    return spoken[2] if spoken else ""


def _colon_examples(sent: dict[int, tuple[str, str]]) -> list[int]:
    """For each label, a line that shows it to be a whole name, or else two of each continuation."""
    openings: dict[str, dict[str | None, list[int]]] = defaultdict(lambda: defaultdict(list))
    for line, (label, text) in sent.items():
        opening, colon, _ = text.partition(": ")
        openings[label][opening if colon else None].append(line)
    return [
        line
        for own in openings.values()
        for lines in ([own[None][:1]] if None in own else own.values())
        for line in lines[:2]
    ]


def _orders(stamps: list[Stamp], options: ReadOptions) -> dict[object, bool]:
    """Whether the day comes first. Exports that were joined may differ, if their styles do."""
    dates: dict[object, list[str]] = defaultdict(list)
    for stamp in stamps:
        dates[stamp.style].append(stamp.unordered_date)
    orders = {}
    for style, own in dates.items():
        try:
            orders[style] = is_day_first(own, options)
        except UnreadableError:
            orders[style] = is_day_first([stamp.unordered_date for stamp in stamps], options)
    return orders
