"""Pair messages with known turns: by words and real times, by words in order, then by place."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, takewhile

from episodestore.basics.conversations import Message
from episodestore.ingest.identity.gaps import LOOK_AHEAD, Gap
from episodestore.ingest.identity.ids import Changes
from episodestore.ingest.identity.sequence import KnownSequence

ANCHORS_TRIED = 8
LONGEST_RUN = 32  # of agreeing turns; a longer one would prove no more

# For each message, the index of its turn: None if it has none, and -1 if an earlier reading had it.
Pairing = list[int | None]


def pair_twins(
    known: KnownSequence,
    messages: Sequence[Message],
    pairing: Pairing,
    is_own_source: bool,
    start: int | None = None,
    before: int = -1,
) -> int:
    """Pair messages with turns of the very same words. Returns the first turn that is in play."""
    for number, message in enumerate(messages):
        if pairing[number] is None and message.is_dated:
            pairing[number] = index = known.said_with(message)
            if index is not None:
                known.use(index)
    if is_own_source and start is None and pairing.count(None) == len(pairing):
        known.doubt_old_times(messages)

    def take(number: int, near: int, start: int) -> int | None:
        if pairing[number] is None:
            pairing[number] = index = known.take_twin(messages[number], near, start)
            if index is not None:
                known.use(index)
        return pairing[number]

    first = 0
    if start is None:
        if not (anchor := _anchor(known, messages, pairing)):
            return 0
        first, start = anchor
        before = start - 1
        take(first, start, start)
        for number in reversed(range(first)):
            twins = known.twins(messages[number])
            index = take(number, _last_before(twins, start), 0)
            start = start if index is None else min(start, index)
    for number in range(first, len(messages)):
        index = take(number, before + 1, start)
        if index is not None and index >= 0 and not known.turns[index].is_late:
            before = index
    return max(start, 0)


def _last_before(indexes: list[int], end: int) -> int:
    place = bisect_left(indexes, end)
    return indexes[place - 1] if place else end


def _anchor(
    known: KnownSequence, messages: Sequence[Message], pairing: Pairing
) -> tuple[int, int] | None:
    """A message and a turn from which the two run alike for longest, among the first few."""
    for number, index in enumerate(pairing):
        if index is not None and index >= 0 and not known.turns[index].is_late:
            return number, index
    twins = {n: found for n, message in enumerate(messages) if (found := known.twins(message))}
    in_order = [index for index, turn in enumerate(known.turns) if not turn.is_late]
    numbers = [n for n, found in twins.items() if any(not known.turns[i].is_late for i in found)]
    if not numbers:
        numbers, in_order = list(twins), list(range(len(known.turns)))
    place_of = {index: place for place, index in enumerate(in_order)}
    best, anchor = 0, None
    for tried, number in enumerate(numbers[:ANCHORS_TRIED]):
        places = [place_of[index] for index in twins[number] if index in place_of]
        run = 1
        for later in numbers[tried + 1 : tried + LONGEST_RUN]:
            ahead = set(twins[later])
            going = [p for p in places if p + run < len(in_order) and in_order[p + run] in ahead]
            if not going:
                break
            places, run = going, run + 1
        if run > best:
            best, anchor = run, (number, in_order[places[0]])
        # The source begins with the session's end, as a rolling log does.
        if run == LONGEST_RUN or (number == 0 and run > 1 and places[0] + run == len(in_order)):
            break
    if anchor and best == 1 and anchor[0] != anchor[1] and len(twins) * 2 < len(messages):
        is_at_an_end = anchor in ((0, in_order[-1]), (len(messages) - 1, 0))
        return anchor if is_at_an_end else None  # one "ok" in common proves nothing
    return anchor


def pair_gaps(
    known: KnownSequence,
    messages: Sequence[Message],
    pairing: Pairing,
    changes: Changes,
    before_first: int | None = None,
    *,
    is_same_conversation: bool = True,
) -> set[int]:
    """Pair what is left by its place. Returns the numbers of the messages that replace a turn."""
    edits: set[int] = set()
    in_order = before = before_first  # the turn before a gap, and the last that is no edit
    runs = groupby(range(len(messages)), lambda number: pairing[number] is None)
    for is_open, numbers in [(is_open, list(run)) for is_open, run in runs]:
        if not is_open:
            for before in (pairing[number] for number in numbers):
                if before is None or before < 0 or not known.turns[before].is_late:
                    in_order = before
            continue
        after = pairing[numbers[-1] + 1] if numbers[-1] + 1 < len(messages) else None
        neighbours = (before is not None) + (after is not None)
        gap = Gap(
            known, changes, [messages[n] for n in numbers], [], neighbours, is_same_conversation
        )
        if numbers[0] and before is not None and before >= 0:
            pieces = gap.rest_of(known.turns[before], messages[numbers[0] - 1])
            pairing[numbers[0] : numbers[0] + pieces] = [before] * pieces
            numbers = numbers[pieces:]
        for indexes in _free_runs(known, [before, in_order], after, len(numbers)):
            if not (numbers and indexes):
                continue
            gap = replace(gap, messages=[messages[n] for n in numbers], indexes=indexes)
            for number, index in zip(numbers, gap.pair_off(), strict=True):
                pairing[number] = index
                if index is not None:
                    known.use(index)
            numbers = [number for number in numbers if pairing[number] is None]
            replaced = [index for index in indexes if known.is_free(index)] if neighbours else []
            edits.update(numbers[: len(replaced)])
    return {number for number in edits if pairing[number] is None}


def _free_runs(
    known: KnownSequence, befores: Sequence[int | None], after: int | None, size: int
) -> Iterator[list[int]]:
    """The free turns after the neighbours on one side, and before the one on the other."""
    most = size * LOOK_AHEAD + LONGEST_RUN

    def free_from(first: int, step: int, most: int) -> list[int]:
        indexes = range(first, len(known.turns) if step > 0 else -1, step)[: most + LONGEST_RUN]
        in_place = (i for i in indexes if known.is_free(i) or not known.turns[i].is_late)
        return sorted(islice(takewhile(known.is_free, in_place), most))

    for before in dict.fromkeys(befores):
        if before is not None:
            yield free_from(before + 1, 1, most)
    if after is not None:
        yield free_from(after - 1, -1, size)
    if befores[0] is None and (after or 0) <= most:
        yield free_from(0, 1, most)
