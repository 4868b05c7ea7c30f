"""A session's known turns, indexed so that finding a message's twin costs the same however many."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from episodestore.basics.conversations import Message
from episodestore.basics.times import DAY_MS
from episodestore.ingest.identity.likeness import has_time_of
from episodestore.storage import turns
from episodestore.storage.clues import MINUTE_MS
from episodestore.storage.digests import digest
from episodestore.storage.known_turns import KnownTurn, clock_of, stamp_of, time_of

Index = dict[object, list[int]]


class KnownSequence:
    """Turns go by their index in `turns`. Each stands for one message at most, and is then used."""

    def __init__(self, known: list[KnownTurn], used: set[int]) -> None:
        self.turns = known
        self.index_of = {turn.position: index for index, turn in enumerate(known)}
        self._used = used  # positions
        self._trusts_old_times = True
        self._by_time: Index = defaultdict(list)
        self._by_words: dict[tuple[bool, bool], Index] = {}
        for index, turn in reversed(list(enumerate(known))):
            if turn.said_at is None:
                self._by_time[turn.stamp].append(index)
            elif turn.is_dated != False:  # noqa: E712 (None is unknown, and SQLite gives 0)
                times = {turn.said_at // 1000 * 1000, turn.clock} - {None}
                for time in times | {at // MINUTE_MS * MINUTE_MS for at in times if at}:
                    self._by_time[turn.words, time].append(index)

    def is_free(self, index: int) -> bool:
        return 0 <= index < len(self.turns) and self.turns[index].position not in self._used

    def use(self, index: int) -> None:
        self._used.add(self.turns[index].position)

    def said_with(self, message: Message) -> int | None:
        """The first free turn with this message's words and its real time."""
        for key in _time_keys(message):
            indexes = self._by_time.get(key, [])
            while indexes and not self.is_free(indexes[-1]):
                indexes.pop()
            for index in indexes[:-61:-1]:  # a minute's worth
                if self.is_free(index) and has_time_of(self.turns[index], message):
                    return index
        return None

    def twins(self, message: Message) -> list[int]:
        """The turns with its words that neither an id nor a time tells from it, in order."""
        kind = (message.is_dated, bool(message.id))
        if kind not in self._by_words:
            self._by_words[kind] = defaultdict(list)
            for index, turn in enumerate(self.turns):
                if self._cannot_tell_apart(turn, message):
                    words = turn.digest if turn.words is None else turn.words
                    self._by_words[kind][words].append(index)
        by_words = self._by_words[kind]
        return by_words.get(digest(message.content)) or by_words.get(turns.digest_of(message), [])

    def take_twin(self, message: Message, near: int, start: int) -> int | None:
        """The first free twin from `near` on, or else the last before it, back to `start`."""
        indexes = self.twins(message)
        while indexes:
            place = min(bisect_left(indexes, near), len(indexes) - 1)
            if indexes[place] < start:
                return None
            if self.is_free(index := indexes.pop(place)):
                return index
        return None

    def could_be(self, turn: KnownTurn, message: Message) -> bool:
        """Whether ids and times allow it, whatever the words."""
        if message.is_dated and turn.is_dated != False and has_time_of(turn, message):  # noqa: E712
            return True
        return self._cannot_tell_apart(turn, message)

    def doubt_old_times(self, messages: Sequence[Message]) -> None:
        """For a session's own source, when no time agrees.

        A turn without a mark may have its file's date for a time, or one read in another zone.
        """
        old = {t.words: t.said_at for t in self.turns if t.is_dated is None}
        dated = [message for message in messages if message.is_dated]
        are_lost = None in old
        are_one_date = len(set(old.values())) == 1 < len(set(map(time_of, dated)))
        are_shifted = any(
            abs(apart := time - time_of(message)) < DAY_MS and apart % (15 * MINUTE_MS) == 0
            for message in dated
            if clock_of(message) is not None and (time := old.get(digest(message.content)))
        )
        if self._trusts_old_times and (are_lost or are_one_date or are_shifted):
            self._trusts_old_times = False
            self._by_words.clear()

    def _cannot_tell_apart(self, turn: KnownTurn, message: Message) -> bool:
        is_dated = self._trusts_old_times if turn.is_dated is None else turn.is_dated
        return not (turn.has_id and message.id) and not (is_dated and message.is_dated)


def _time_keys(message: Message) -> Iterator[object]:
    words, time = digest(message.content), time_of(message)
    yield words, time // 1000 * 1000
    yield stamp_of(turns.digest_of(message), time)
    if (clock := clock_of(message)) is not None:
        yield words, clock
        yield words, clock // MINUTE_MS * MINUTE_MS
        yield words, time // MINUTE_MS * MINUTE_MS
