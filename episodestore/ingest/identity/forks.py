"""A fork with no times is kept whole, except for its original's forgotten turns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, groupby, islice

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity import nearby
from episodestore.ingest.identity.ids import Changes
from episodestore.ingest.identity.pairing import Pairing, pair_twins
from episodestore.ingest.identity.sequence import KnownSequence
from episodestore.storage import known_turns

TELLING_LENGTH = 40  # greetings and stock replies are shorter
CLEAR_REPLY_LENGTH = 200  # nobody answers twice with so many of the same characters

REPEATED = "messages left out because they repeat a stretch of a forgotten conversation"
OPENS_ALIKE = "messages kept although a forgotten conversation opened with the same words"


def withhold_forgotten(
    db: apsw.Connection, user_key: int, own_key: int | None, changes: Changes
) -> None:
    """Add to the withheld messages those that are forgotten turns of another session."""
    if all(each.is_dated for each in changes.new) or not known_turns.anything_forgotten(db):
        return
    messages = [replace(each, id=None) for each in changes.new]  # a fork may number them afresh
    sharing = nearby.sessions_sharing(db, user_key, messages)
    originals = (k for k in sharing if k != own_key and known_turns.has_forgotten_turns(db, k))
    repeated: set[int] = set()
    alike: set[int] = set()
    for key in islice(originals, nearby.CANDIDATES):
        known = nearby.stretch_around(db, key, sharing[key], len(messages))
        for run in _shared_runs(known, messages):
            # A turn has lost its stamp if `--replace` has brought it back.
            forgotten = {n for n, index in run.items() if known.turns[index].stamp is not None}
            if _is_no_coincidence([messages[n] for n in run]):
                repeated |= forgotten
            elif 0 in run.values():
                asked = (n for n in forgotten if messages[n].role == "user")
                alike.update(n for n in asked if not _is_stock(messages[n]))
    repeated -= changes.withheld
    changes.withheld |= repeated
    changes.doubts.update({REPEATED: len(repeated), OPENS_ALIKE: len(alike - changes.withheld)})


def _shared_runs(known: KnownSequence, messages: Sequence[Message]) -> Iterator[dict[int, int]]:
    """Messages in a row that all have twins: by each one's number, its turn's index."""
    pairing: Pairing = [None] * len(messages)
    pair_twins(known, messages, pairing, is_own_source=False)
    for _, group in groupby(enumerate(pairing), lambda pair: pair[1] is None):
        run = [(number, index) for number, index in group if index is not None]
        # Where the two have parted, a stock reply may match one further on.
        while (
            run[1:] and _is_stock(messages[run[-1][0]]) and _is_jump(known, run[-2][1], run[-1][1])
        ):
            run.pop()
        if run:
            yield dict(run)


def _is_jump(known: KnownSequence, before: int, index: int) -> bool:
    """An edit is stored out of its place, so a step to or from one is none."""
    return index != before + 1 and not (known.turns[before].is_late or known.turns[index].is_late)


def _is_no_coincidence(run: Sequence[Message]) -> bool:
    """Chats share system prompts, tools' calls and templates, but seldom a reply to them too."""
    spoken = [message for message in run if message.role in ("user", "assistant")]
    if len({message.content for message in spoken}) >= nearby.CLEAR_RUN:
        return True
    from_first_prompt = list(dropwhile(lambda message: message.role != "user", spoken))
    return sum(len(message.content) for message in from_first_prompt[1:]) >= CLEAR_REPLY_LENGTH


def _is_stock(message: Message) -> bool:
    return len(message.content) < TELLING_LENGTH
