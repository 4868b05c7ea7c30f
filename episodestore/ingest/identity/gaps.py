"""Are messages that have no twin the free turns in their place, in a new form?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from episodestore.basics.conversations import Message
from episodestore.ingest.identity import likeness
from episodestore.ingest.identity.ids import SHORTER, Changes
from episodestore.ingest.identity.sequence import KnownSequence
from episodestore.storage.known_turns import KnownTurn

LOOK_AHEAD = 3  # turns that the source may have dropped
LABEL_CHARACTERS = 100  # what may lie between two pieces of a turn: a name and a time
NEAR_LENGTH = 0.2


@dataclass
class Gap:
    known: KnownSequence
    changes: Changes
    messages: Sequence[Message]
    indexes: Sequence[int]  # of the free turns
    neighbours: int  # on how many of its sides a message and a turn agree
    is_same_conversation: bool  # if that is yet to be shown, a like length shows nothing

    def pair_off(self) -> list[int | None]:
        """For each message, the index of the turn that it is, or is a piece of."""
        found: list[int | None] = []
        cursor = 0
        if self._is_forgotten_reworded():
            last = len(self.indexes) - 1
            return [self.indexes[min(number, last)] for number in range(len(self.messages))]
        while (number := len(found)) < len(self.messages):
            for place in range(cursor, min(cursor + LOOK_AHEAD, len(self.indexes))):
                is_in_step = place == cursor and (not found or found[-1] is not None)
                if count := self._messages_in(place, number, is_in_step):
                    found += [self.indexes[place]] * count
                    cursor = place + 1
                    break
            else:
                found.append(None)
        return found

    def rest_of(self, turn: KnownTurn, first_piece: Message) -> int:
        """How many of the messages are further pieces of the turn before the gap."""
        if turn.length <= len(first_piece.content):
            return 0
        return self._pieces(turn, len(first_piece.content), 0)

    def _turn(self, place: int) -> KnownTurn:
        return self.known.turns[self.indexes[place]]

    def _is_forgotten_reworded(self) -> bool:
        """Between two turns that agree, as much text stands where only forgotten turns stood."""
        turns = [self.known.turns[index] for index in self.indexes] if self.neighbours == 2 else []
        if not (turns and self.is_same_conversation) or not all(
            turn.is_forgotten for turn in turns
        ):
            return False
        was, now = sum(t.length for t in turns), sum(len(m.content) for m in self.messages)
        is_resplit = len(turns) != len(self.messages)
        fits = self.known.could_be(turns[0], self.messages[0])
        return is_resplit and fits and 0.6 * was <= now <= 1.1 * was

    def _messages_in(self, place: int, number: int, is_in_step: bool) -> int:
        turn, message = self._turn(place), self.messages[number]
        if turn.words is None and self._is_renamed(place, number):
            return 1
        if not self.known.could_be(turn, message):
            return 0
        # "Question 10" is no sign of the conversation that had "Question 1", except at its end.
        is_at_end = place + 1 == len(self.indexes) or number + 1 == len(self.messages)
        may_differ = self.is_same_conversation or (is_in_step and is_at_end)
        may_differ = may_differ or likeness.is_reread(turn, message)
        if may_differ and likeness.is_start_of(turn, message):
            if not self._joins_the_next(place, message):
                self.changes.note_growth(turn, message)
            return 1
        if turn.is_forgotten:
            return self._forgotten(turn, number)
        count = self._pieces(turn, 0, number)
        is_most = len(message.content) * 2 >= turn.length and self.neighbours > 0
        if count > 1 or (may_differ and (likeness.starts_with(turn, message) or count * is_most)):
            self.changes.doubts[SHORTER] += count
            return count or 1
        return 0

    def _forgotten(self, turn: KnownTurn, number: int) -> int:
        message = self.messages[number]
        length = len(message.content)
        is_enclosed = self.neighbours == 2
        is_near = is_enclosed and abs(length - turn.length) <= NEAR_LENGTH * turn.length
        if likeness.opens_alike(turn, message):
            count = 1 + self._pieces(turn, length, number + 1)
            if is_near or count > 1 or (self.neighbours and self.is_same_conversation):
                return count
        has_secret = is_enclosed and likeness.first_secret(turn, message) is not None
        is_reworded = self.is_same_conversation and (is_near or has_secret)
        return int(is_reworded or likeness.may_differ_by_secrets(turn, message))

    def _is_renamed(self, place: int, number: int) -> bool:
        """The first release knew a forgotten turn only with its speaker, but kept its length."""
        pairs = zip(
            self.indexes[place : place + 2], self.messages[number : number + 2], strict=False
        )
        alike = [self.known.turns[index].length == len(message.content) for index, message in pairs]
        is_last_of_a_run = place > 0 and number > 0 and alike == [True]
        return alike[0] and (bool(self.neighbours) or alike == [True, True] or is_last_of_a_run)

    def _joins_the_next(self, place: int, message: Message) -> bool:
        """Whether the message has grown by the next turn, which an older reader kept apart."""
        if place + 1 == len(self.indexes):
            return False
        following, gain = self._turn(place + 1), message.content[self._turn(place).length :]
        if following.content is None:
            return len(gain) >= following.length
        return following.content in gain and len(gain) <= following.length + LABEL_CHARACTERS

    def _pieces(self, turn: KnownTurn, offset: int, first: int) -> int:
        """How many messages, from the first on, fit one after another into the rest of the turn."""
        count = 0
        for message in self._from(first):
            length = len(message.content)
            if turn.content is not None:
                end = offset + LABEL_CHARACTERS + length
                offset = turn.content.find(message.content, offset, end)
            elif self.known.could_be(turn, message) or turn.said_at is None:
                offset += len(message.name or "") + 1
            else:
                break
            if offset < 0 or not length or (offset := offset + length) > turn.length:
                break
            count += 1
        return count

    def _from(self, first: int) -> Iterator[Message]:
        return (self.messages[number] for number in range(first, len(self.messages)))
