"""One store forgot a file as the first release read it, and the other has today's reading.

Digests cannot match turns that are cut differently. But the forgetter has read this very file, so
if it no longer has the file's words, it has forgotten them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from episodestore.ingest.identity.recutting import may_be_recut
from episodestore.storage import known_turns, sessions, turns
from episodestore.storage.carrying import Account
from episodestore.storage.sources import files, old_files, readings
from episodestore.storage.turns import StoredTurn

SHARE_STILL_TOLD = 0.2  # of a session's runs of three words
_WORD = re.compile(r"[^\W\d_]+")


def forgotten_with_files(
    forgetter: Account, holder: Account, matched: Collection[int]
) -> Iterator[tuple[int, int]]:
    """Session keys and positions. The `matched` sessions hold a turn that the digests know."""
    if not (read_until := files.first_release_read_until(forgetter.db)):
        return
    suspects = {key: turns.between(holder.db, key, 0) for key in _from(forgetter, holder, matched)}
    for key in suspects.keys() - _still_told(forgetter, suspects):
        for turn in known_turns.between(holder.db, key, 0):
            is_from_file = turn.is_dated is not None and not turn.is_forgotten
            if is_from_file and not (turn.is_dated and (turn.said_at or 0) > read_until):
                yield key, turn.position


def _from(forgetter: Account, holder: Account, matched: Collection[int]) -> list[int]:
    """The holder's sessions that came only from files which the forgetter has read too."""
    forgotten_last = sorted(old_files.listed(*forgetter), key=lambda each: each.is_forgotten)
    old = {(each.name, each.size): each for each in forgotten_last}
    paths, keys = set(), set()
    for path, size, file_format in files.imported(*holder):
        if original := old.get((old_files.name_of(path), size)):
            paths.add(path_key := readings.path_key(holder.user_key, path))
            if original.is_forgotten and may_be_recut(original.format, file_format):
                keys.update(readings.newest(holder.db, path_key, 1))
    sources = {key: readings.paths_of(holder.db, key) for key in keys.union(matched)}
    return [key for key, its in sources.items() if its and its <= paths]


def _still_told(forgetter: Account, suspects: dict[int, list[StoredTurn]]) -> set[int]:
    """A file also has no session if a copy of it, or a later export, has taken that over."""
    by_phrase, by_content = defaultdict(set), defaultdict(set)
    sizes = {}
    for key, held in suspects.items():
        sizes[key] = len(phrases := _phrases(held))
        for phrase in phrases:
            by_phrase[phrase].add(key)
        for turn in held:
            by_content[turn.content].add((key, turn.created_at))
    told = set()
    for own in sessions.keys_of(*forgetter) if by_content else ():
        kept = turns.between(forgetter.db, own, 0)
        twins = {
            (key, time == turn.created_at)
            for turn in kept
            for key, time in by_content.get(turn.content, ())
        }
        told |= {key for key, is_of_same_time in twins if is_of_same_time}
        shared = Counter(key for phrase in _phrases(kept) for key in by_phrase.get(phrase, ()))
        alike = {key for key, count in shared.items() if count >= SHARE_STILL_TOLD * sizes[key]}
        if known_turns.has_forgotten_turns(forgetter.db, own):
            # Nothing shows where in another cut its gaps lie, so what is left of it takes over.
            alike &= {key for key, _ in twins}
        told |= alike
    return told


def _phrases(held: Iterable[StoredTurn]) -> set[tuple[str, ...]]:
    """With the speakers' names, which an older reader may have left in the text."""
    words = _WORD.findall(" ".join(f"{turn.name or ''} {turn.content}" for turn in held))
    return set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)}
