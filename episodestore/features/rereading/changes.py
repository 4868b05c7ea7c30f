"""Set the sessions that files gave before beside those that they give now."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import apsw

from episodestore.storage import lookup, sessions, turns
from episodestore.storage.digests import digest
from episodestore.storage.queries import selection
from episodestore.storage.sessions import SessionRow
from episodestore.storage.turns import StoredTurn

WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Version:
    """One reading of a session, without its text."""

    key: int
    row: SessionRow
    fingerprint: int

    @classmethod
    def of(cls, db: apsw.Connection, key: int) -> Self:
        held = turns.between(db, key, 0)
        # Turns without times all take their file's date, which says nothing of the reader.
        is_dated = len({turn.created_at for turn in held}) > 1
        parts = (f"{turn.digest} {is_dated and turn.created_at}" for turn in held)
        return cls(key, sessions.row(db, key), digest(*parts))


@dataclass
class Change:
    """Mostly one session and its new reading, but a better reader may also split or join."""

    old: list[Version] = field(default_factory=list)
    new: list[Version] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # for a person to agree to

    @property
    def paths(self) -> set[str]:
        return {each.row.source for each in (*self.old, *self.new) if each.row.source}

    @property
    def keeps_its_turns(self) -> bool:
        return [each.fingerprint for each in self.old] == [each.fingerprint for each in self.new]


def pair(old: Sequence[Version], new: Sequence[Version]) -> Iterator[Change]:
    """By their source's id, then by their turns, and what is left by its file."""
    clues: tuple[Callable[[Version], object], ...] = (
        lambda each: each.row.origin and (each.row.origin, each.row.source),
        lambda each: each.row.origin,
        lambda each: (each.fingerprint, each.row.source),
    )
    for clue in clues:
        groups = _grouped(old, new, [clue(each) for each in (*old, *new)])
        pairs = [
            each for key, each in groups.items() if key and len(each.old) == len(each.new) == 1
        ]
        yield from pairs
        paired_old, paired_new = {p.old[0].key for p in pairs}, {p.new[0].key for p in pairs}
        old = [each for each in old if each.key not in paired_old]
        new = [each for each in new if each.key not in paired_new]
    by_file = _grouped(old, new, [each.row.source for each in (*old, *new)])
    # A session that its file no longer holds at all stays as it is.
    yield from (change for change in by_file.values() if change.new)


def _grouped(
    old: Sequence[Version], new: Sequence[Version], clues: Sequence[object]
) -> dict[object, Change]:
    groups: dict[object, Change] = defaultdict(Change)
    for index, (each, clue) in enumerate(zip((*old, *new), clues, strict=True)):
        (groups[clue].old if index < len(old) else groups[clue].new).append(each)
    return groups


def losses(change: Change, db: apsw.Connection, trial: apsw.Connection) -> Iterator[str]:
    """What the store has of these sessions and their new reading lacks."""
    projects = {each.row.project for each in change.new} - {None}
    for project in (
        {each.row.project for each in change.old} - {None} - projects if projects else ()
    ):
        yield f"its project {project!r}, for {min(map(str, projects))!r}"
    if change.keeps_its_turns:
        return
    before = [turn for each in change.old for turn in turns.between(db, each.key, 0)]
    after = [turn for each in change.new for turn in turns.between(trial, each.key, 0)]
    yield from (f"the turn {turn.content[:200]!r}" for turn in _missing(before, after))
    for each in change.old:
        if any(summary for _, summary in selection.episode_states(db, each.key)):
            yield "its summaries by an LLM"
        if any(episode.metadata for episode in lookup.episodes_of(db, each.key)):
            yield "its episodes' metadata"


def _missing(before: Sequence[StoredTurn], after: Sequence[StoredTurn]) -> Iterator[StoredTurn]:
    """Words may have moved to another turn, or into a speaker's name, but none may be gone."""
    exact = Counter(turn.content for turn in after)
    words = Counter(WORD.findall(" ".join(f"{turn.name or ''} {turn.content}" for turn in after)))
    traces = {turn.message_id for turn in after if turn.role == "tool"} - {None}
    changed = []
    for turn in before:
        if exact[turn.content]:
            exact[turn.content] -= 1
            words.subtract(WORD.findall(turn.content))
        elif turn.role != "tool" or turn.message_id not in traces:  # a trace is in our own words
            changed.append(turn)
    for turn in changed:
        own = Counter(WORD.findall(turn.content))
        if own and all(words[word] >= count for word, count in own.items()):
            words.subtract(own)
        else:
            yield turn
