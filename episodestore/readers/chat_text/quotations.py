"""Telling an export's own messages from those that somebody pasted into one.

Exports may be joined end to end, so another style of stamp does not make a quotation. What does
is that the export goes on after it as if nothing had come between.
"""

import re
from datetime import datetime, timedelta

from episodestore.readers.chat_text.stamps import Stamp, stamp_of

SENDER = re.compile(r"(?s)\u200e?(?:~ ?)?([^:\n]{1,100}):(?: |\n|$)(.*)")
_LONGEST_QUOTATION = 200
# With no end to show it for one, and nothing said to introduce it.
_LONGEST_OPEN_QUOTATION = 20
# The notice on encryption, which opens an export and may have any date, is longer.
_LONGEST_DATED_LINE = 60
# A phone's messages may be out of order by this much, as when its clocks go back.
DISORDER = timedelta(hours=2)
_MINUTE = timedelta(minutes=1)


class _Export:
    def __init__(self, stamps: list[Stamp], lines: list[str]) -> None:
        self._stamps, self._lines = stamps, lines
        self._senders: set[str | None] = set()
        # Whether the day comes first, for each style in which a number over 12 shows it.
        self._day_first = {
            stamp.style: int(stamp.parts["first"]) > 12
            for stamp in stamps
            if max(int(stamp.parts["first"]), int(stamp.parts["middle"])) > 12
        }

    def own(self) -> list[Stamp]:
        kept: list[Stamp] = []
        index = 0
        while index < len(self._stamps):
            if kept and (quoted := self._quoted(kept[-1], index)):
                index += quoted
                continue
            kept.append(self._stamps[index])
            self._senders.add(_sender(self._stamps[index]))
            index += 1
        return kept

    def _quoted(self, host: Stamp, index: int) -> int:
        """How many stamps, from this one on, lie inside the host's message."""
        first = self._stamps[index]
        is_alike = first.style == host.style
        if is_alike and not _sender(first) and self._is_dated_line(host, index):
            return 1
        if is_alike and (_same_day(host, first) or not self._is_before(first, host, DISORDER)):
            return 0
        ahead = self._stamps[index : index + _LONGEST_QUOTATION]
        goes_on = (x.style == host.style and not self._is_before(x, host, _MINUTE) for x in ahead)
        count = next((n for n, does in enumerate(goes_on) if does), len(ahead))
        run, sequel = ahead[:count], ahead[count : count + 1]
        if is_alike:
            is_amid_chat = bool(sequel) and _sender(sequel[0]) in self._senders
            return count * (
                self._is_introduced(host, first) or (is_amid_chat and self._strange(run))
            )
        if sequel:
            fits = self._is_before(host, first) and not self._is_before(sequel[0], run[-1], _MINUTE)
            return count * (not fits and all(x.style != host.style for x in run))
        if count == _LONGEST_QUOTATION:
            return 0
        if self._is_introduced(host, first) or (count == 1 and not _sender(first)):
            return count
        is_past = not any(self._is_before(host, stamp) for stamp in run)
        return count * (is_past and count <= _LONGEST_OPEN_QUOTATION and self._strange(run))

    def _is_dated_line(self, host: Stamp, index: int) -> bool:
        """As in a list of appointments. It looks like a notice, but the chat passes its time by."""
        line, ahead = self._stamps[index], self._stamps[index : index + _LONGEST_OPEN_QUOTATION]
        sequel = next(filter(_sender, ahead), None)
        if not sequel or self._is_before(sequel, host) or len(line.rest) > _LONGEST_DATED_LINE:
            return False
        return self._is_before(line, host, DISORDER) or self._is_before(sequel, line, DISORDER)

    def _is_before(self, one: Stamp, other: Stamp, margin: timedelta = timedelta()) -> bool:
        """Whether it surely is, in whichever order a date that does not show it is read."""
        ours, theirs = self._times(one), self._times(other)
        return bool(ours and theirs) and min(theirs) - max(ours) > margin

    def _times(self, stamp: Stamp) -> list[datetime]:
        order = self._day_first.get(stamp.style)
        times = (stamp.time(day_first=x) for x in ((True, False) if order is None else (order,)))
        return [time for time in times if time]

    def _is_introduced(self, host: Stamp, first: Stamp) -> bool:
        """By words that end in a colon, or by a first pasted message on the host's own line."""
        spoken = SENDER.match(host.rest)
        words = [spoken[2] if spoken else "", *self._lines[host.line + 1 : first.line]]
        return "".join(words).rstrip().endswith((":", "：")) or bool(stamp_of(0, words[0]))

    def _strange(self, run: list[Stamp]) -> bool:
        """An export opens with a notice, which nobody can paste."""
        senders = set(map(_sender, run))
        has_notice = None in senders or any(": \u200e" in stamp.rest for stamp in run)
        return not has_notice and not senders & self._senders


def own_stamps(stamps: list[Stamp], lines: list[str]) -> list[Stamp]:
    return _Export(stamps, lines).own()


def _sender(stamp: Stamp) -> str | None:
    spoken = SENDER.match(stamp.rest)
    return spoken[1] if spoken else None


def _same_day(one: Stamp, other: Stamp) -> bool:
    return one.parts.group("first", "middle", "last") == other.parts.group(
        "first", "middle", "last"
    )
