"""The stretches of stored sessions that have some messages' words."""

from collections import Counter
from collections.abc import Sequence

import apsw

from episodestore.basics.conversations import Message
from episodestore.ingest.identity.rereading import forms_of
from episodestore.ingest.identity.sequence import KnownSequence
from episodestore.storage import clues, known_turns

CANDIDATES = 3  # from each kind of clue, so that the cost stays the same among thousands
CLEAR_RUN = 4  # so many undated turns in common are no coincidence


def sessions_sharing(
    db: apsw.Connection, user_key: int, messages: Sequence[Message]
) -> dict[int, int]:
    """The likeliest first, each with a position near which the messages would lie in it."""
    votes: Counter[int] = Counter()
    nearest: dict[int, tuple[int, int]] = {}
    forms = {form.content: form for message in messages for form in forms_of(message)}
    for message in forms.values():
        places = clues.places_of(db, user_key, message)
        for key, position in dict(reversed(places)).items():
            votes[key] += 1 if len(places) >= clues.CROWD else clues.CROWD
            nearest[key] = min(nearest.get(key, (len(places), position)), (len(places), position))
    return {key: nearest[key][1] for key, _ in votes.most_common()}


def stretch_around(db: apsw.Connection, key: int, position: int, messages: int) -> KnownSequence:
    reach = 2 * messages + 50  # a short conversation never loads all of a long session
    return KnownSequence(known_turns.between(db, key, position - reach, position + reach), set())
