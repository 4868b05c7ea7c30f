"""Which stored session, if any, is this conversation?"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice

import apsw

from episodestore.basics.conversations import Conversation, Message
from episodestore.ingest.identity import ids, likeness, nearby
from episodestore.ingest.identity.nearby import CANDIDATES, CLEAR_RUN
from episodestore.ingest.identity.pairing import Pairing, pair_gaps, pair_twins
from episodestore.ingest.identity.rereading import has_other_name_end
from episodestore.ingest.identity.sequence import KnownSequence
from episodestore.storage import clues, known_turns, sessions
from episodestore.storage.digests import digest
from episodestore.storage.sources import readings


@dataclass(frozen=True)
class Overlap:
    """How a conversation and a session agree, in the stretch that both cover."""

    key: int
    is_own: bool  # the same path, or the same id
    shared: int
    exact: int  # of the shared ones
    proven: int  # by an id, or by a real time that no other has
    forgotten: int
    edited: int  # messages that differ before or between shared ones
    parted: int  # pairs that differ after all the shared ones
    begin_together: bool
    surplus: int  # the difference in length

    @property
    def is_same_conversation(self) -> bool:
        if not (self.edited or self.parted) and self.begin_together:
            return self.is_own or self.exact > 0
        mostly_agree = self.shared > self.edited + 2 * self.parted
        if self.is_own:
            return self.proven > self.parted or (mostly_agree and self.shared + self.proven > 1)
        if self.proven > 1 or (self.forgotten > 1 and self.parted <= 1):
            return mostly_agree
        return not self.parted and self.shared >= CLEAR_RUN * max(1, self.edited)


@dataclass
class Finder:
    """Finds the sessions of one file's conversations, in their order."""

    user_key: int
    source: str
    was_read_before: bool
    previous: int = 0  # the session that the last conversation turned out to be

    def __post_init__(self) -> None:
        self.path = readings.path_key(self.user_key, self.source)

    def find(
        self, db: apsw.Connection, conversation: Conversation, is_taken: Callable[[int], bool]
    ) -> tuple[int | None, bool]:
        """The session. If there is none, whether one came close enough to leave a doubt."""
        named = clues.namesakes(db, self.user_key, conversation.id) if conversation.id else []
        former_id = None if named else conversation.former_id
        if former_id and (renamed := clues.namesakes(db, self.user_key, former_id)):
            return min(renamed), False
        has_own_id = bool(conversation.id) and not conversation.is_named_by_file
        if has_own_id and (conversation.id_is_unique or not named):
            return min(named, default=None), False
        messages = ids.final_versions(conversation.messages)[0]
        overlaps: list[Overlap] = []
        for key, position in self._candidates(db, messages, named, is_taken).items():
            row = sessions.row(db, key)
            has_id = _has_id(row, conversation)
            if has_id and not (row.next_position and messages):
                return key, False
            if has_id or not has_own_id:
                is_own = self.is_own(db, key, conversation)
                overlaps += filter(None, [_overlap(db, key, position, messages, is_own)])
        if same := [overlap for overlap in overlaps if overlap.is_same_conversation]:
            # Of "A B" and "A B C", the conversation "A B C D" carries on the second.
            best = max(
                same, key=lambda o: (o.shared - o.parted, o.exact, o.is_own, -o.surplus, -o.key)
            )
            return best.key, False
        return None, any(
            o.exact >= (2 if o.is_own or o.proven > 1 else CLEAR_RUN) for o in overlaps
        )

    def is_own(self, db: apsw.Connection, key: int, conversation: Conversation) -> bool:
        """Whether the session has the conversation's id, or came from its path."""
        row = sessions.row(db, key)
        is_source = row.source == self.source or readings.has_held(db, self.path, key)
        if is_source or _has_id(row, conversation):
            return True
        # The first release kept no path of a forgotten session.
        return row.id is None and self.was_read_before and not readings.has_any(db, key)

    def _candidates(
        self,
        db: apsw.Connection,
        messages: Sequence[Message],
        named: list[int],
        is_taken: Callable[[int], bool],
    ) -> dict[int, int]:
        """A few sessions, each with a position near which the conversation would lie in it."""
        sharing = nearby.sessions_sharing(db, self.user_key, messages)
        keys = [*named, *readings.newest(db, self.path, CANDIDATES)]
        keys += filter(None, [sessions.newest_from(db, self.user_key, self.source)])
        keys += clues.following(db, self.user_key, self.previous) if self.previous else []
        keys += clues.with_trails(db, trails_of(self.user_key, messages))[-CANDIDATES:]
        if messages and self.was_read_before:
            keys += clues.forgotten_alike(db, self.user_key, messages[0])
        keys += islice((key for key in sharing if not is_taken(key)), CANDIDATES)
        return {key: sharing.get(key, 0) for key in keys if not is_taken(key)}


def trails_of(user_key: int, messages: Sequence[Message]) -> list[int]:
    """For each message, a digest of its words and all those before."""
    contents = (message.content for message in messages)
    return list(accumulate(contents, lambda t, words: digest(str(t), words), initial=user_key))[1:]


def _has_id(row: sessions.SessionRow, conversation: Conversation) -> bool:
    source_id = conversation.id
    return bool(source_id) and (row.id == source_id or row.origin == digest(source_id))


def _overlap(
    db: apsw.Connection, key: int, position: int, messages: Sequence[Message], is_own: bool
) -> Overlap | None:
    known = nearby.stretch_around(db, key, position, len(messages))
    turns = known.turns
    pairing: Pairing = [None] * len(messages)
    for number, message in enumerate(messages):
        if (index := _with_id_of(db, key, known, message, is_own)) is not None:
            pairing[number] = index
            known.use(index)
    with_same_id = len(pairing) - pairing.count(None) if is_own else 0
    # A short id may be a row number, which two conversations have alike and a rolling log changes.
    plain = [m if ids.has_unique_id(m) else replace(m, id=None) for m in messages]
    pair_twins(known, plain, pairing, is_own)
    twins = [(n, i) for n, i in enumerate(pairing) if i is not None]
    times = {
        known_turns.time_of(messages[n])
        for n, i in twins
        if messages[n].is_dated and likeness.has_time_of(turns[i], messages[n])
    }
    if twins or is_own:
        pair_gaps(known, plain, pairing, ids.Changes(), is_same_conversation=False)
    pairs = {n: i for n, i in enumerate(pairing) if i is not None}
    if not pairs:
        return None
    first, last = min(pairs), max(pairs)
    in_order = [i for i, turn in enumerate(turns) if not turn.is_late]
    placed = [i for i in pairs.values() if not turns[i].is_late] or list(pairs.values())
    turns_before = bisect_left(in_order, min(placed))
    turns_after = len(in_order) - bisect_right(in_order, max(placed))
    inside = last + 1 - first - len(pairs)
    if not is_own:  # a stock reply may match one far ahead, and skip all that differs
        turns_after += max(0, len(in_order) - turns_before - turns_after - len(pairs) - inside)
    return Overlap(
        key,
        is_own,
        shared=len(pairs),
        exact=len(twins),
        proven=max(len(times), with_same_id),
        forgotten=sum(turns[i].is_forgotten for _, i in twins),
        edited=inside + min(first, turns_before),
        parted=min(len(messages) - 1 - last, turns_after),
        begin_together=first == 0 and turns_before == 0,
        surplus=abs(len(turns) - len(messages)),
    )


def _with_id_of(
    db: apsw.Connection, key: int, known: KnownSequence, message: Message, is_own: bool
) -> int | None:
    """Only a long id in its own source counts without the words and the time."""
    is_unique = ids.has_unique_id(message)
    if not (message.id and (is_own or is_unique)):
        return None
    for turn in known_turns.versions_of(db, key, message.id):
        fits = known.could_be(turn, replace(message, id=None))
        is_same = likeness.is_start_of(turn, message) or has_other_name_end(turn, message)
        if (is_own and is_unique) or (fits and is_same):
            return known.index_of.get(turn.position)
    return None
