"""Drop deleted words from the keyword index, a short step at a time.

FTS5 deletes a word by writing it once more, with a mark. Both go only when every segment is merged
into one above all others. Its `secure-delete` option needs no merge, but a shell older than 3.42
cannot read an index that has used it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import apsw

from episodestore.storage import keyword_index
from episodestore.storage.database import Database

STRUCTURE_ROW = 10
# A merge zeroes the pages that it has read, and the next one fills them. With many small merges to
# a transaction, most pages are thus written once and not twice.
MERGE_PAGES, MERGES_A_STEP = 50, 20
# A merge that keeps the marks leaves one segment, and the next drops them. Only an index of one
# page never gets there, since it lies as low as any segment that is added.
MOST_MERGES = 3


class Level(NamedTuple):
    segments: int
    is_merging: bool


def steps(database: Database) -> Iterator[None]:
    """Others may write, and merge, between the steps."""
    for _ in range(MOST_MERGES):
        with database.writing_a_step() as db:
            is_thorough = _begin(db)
            is_under_way = _is_under_way(db)
        while is_under_way:
            yield
            with database.writing_a_step() as db:
                is_under_way = all(_merge_on(db) for _ in range(MERGES_A_STEP))
        if is_thorough:
            return
    with database.writing() as db:
        keyword_index.rebuild(db)


def _begin(db: apsw.Connection) -> bool:
    """Start merging everything. Returns whether this merge drops the marks."""
    _tell(db, "usermerge", 2)  # or two small segments, written meanwhile, would stall it
    if sum(level.segments for level in _levels(db)) == 1:  # FTS5 would leave it as it is
        db.execute("INSERT INTO episodes_fts (rowid, said) VALUES (0, 'x')")
        db.execute("INSERT INTO episodes_fts (episodes_fts, rowid, said) VALUES ('delete', 0, 'x')")
        db.execute("INSERT INTO episodes_fts (episodes_fts) VALUES ('flush')")
    levels = _levels(db)
    total = sum(level.segments for level in levels)
    # FTS5 gathers the segments above all levels, unless one level has them all or is merging all.
    merged_in_place = [
        height
        for height, level in enumerate(levels)
        if level.segments == total or (level.is_merging and level.segments == total - 1)
    ]
    _tell(db, "merge", -MERGE_PAGES)
    if not total or not merged_in_place:
        return True
    return merged_in_place == [len(levels) - 1] and total > 1


def _merge_on(db: apsw.Connection) -> bool:
    _tell(db, "merge", MERGE_PAGES)
    return _is_under_way(db)


def _is_under_way(db: apsw.Connection) -> bool:
    """Whether the highest level that holds a segment is still being written."""
    levels = _levels(db)
    highest = max((height for height, level in enumerate(levels) if level.segments), default=0)
    return highest > 0 and levels[highest - 1].is_merging


def _tell(db: apsw.Connection, command: str, value: int) -> None:
    db.execute("INSERT INTO episodes_fts (episodes_fts, rank) VALUES (?, ?)", (command, value))


def _levels(db: apsw.Connection) -> list[Level]:
    """From the lowest. See "Structure Record Format" in https://sqlite.org/fts5.html."""
    record = db.execute("SELECT block FROM episodes_fts_data WHERE id = ?", (STRUCTURE_ROW,)).get
    numbers = _varints(record[4:])
    level_count, _, _ = next(numbers), next(numbers), next(numbers)
    levels = []
    for _ in range(level_count):
        merging, segments = next(numbers), next(numbers)
        levels.append(Level(segments, merging > 0))
        for _ in range(3 * segments):
            next(numbers)
    return levels


def _varints(data: bytes) -> Iterator[int]:
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number
            number = 0
