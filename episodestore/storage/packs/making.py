"""Make a pack: keep what its range's packs still have right, and read the rest from the tables."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import apsw
import numpy as np
from numpy.typing import NDArray

from episodestore.storage import episodes, keyword_index, keyword_text, packs, vector_index
from episodestore.storage.packs import Pack, facets, layout, sketches
from episodestore.storage.packs.layout import Bits, Records
from episodestore.text.words import stems_in

STEPS = [round(weight / layout.FREQUENCY_STEP) for weight in keyword_index.COLUMN_WEIGHTS.values()]
MOST_STEPS = 255
PLACE_SHIFT, DIGEST_SHIFT = 8, 24


class Contents(NamedTuple):
    episodes: Records
    bits: Bits
    # Each is a digest, a place and a frequency in one number, so that one sort puts them in order.
    postings: NDArray[np.uint64]


def make(db: apsw.Connection, first_key: int, last_key: int) -> None:
    """It takes the place of the packs within the range. Pending episodes stay loose."""
    span = first_key, last_key
    outdated = packs.outdated(db, *span)
    parts = [_kept(db, pack, outdated) for pack in packs.within(db, *span)]
    held = {key for part in parts for key in part.episodes["key"].tolist()}
    loose = {key: pending for key, pending in _stored(db, *span).items() if key not in held}
    ready = [key for key, pending in loose.items() if not pending][: packs.MOST_READ_AT_ONCE]
    contents = _merged([_from_tables(db, ready), *parts])
    db.executemany("DELETE FROM sketches WHERE key = ?", [(key,) for key in outdated])
    for key in ready:
        sketches.put(db, key)
    db.execute("DELETE FROM packs WHERE first_key BETWEEN ? AND ?", span)
    db.execute("DELETE FROM outdated_in_packs WHERE key BETWEEN ? AND ?", span)
    db.executemany("INSERT INTO outdated_in_packs VALUES (?)", [(k,) for k in loose.keys() - ready])
    key = db.execute(
        "INSERT INTO packs (first_key, last_key, episodes, bits) VALUES (?, ?, ?, ?) RETURNING key",
        (*span, contents.episodes.tobytes(), contents.bits.tobytes()),
    ).get
    db.executemany("INSERT INTO pack_postings VALUES (?, ?)", _rows(key, contents.postings))


def is_true(db: apsw.Connection, pack: Pack) -> bool:
    """Whether it holds what the tables do, but for the episodes that are known to be outdated."""
    span = pack.first_key, pack.last_key
    outdated = set(packs.outdated(db, *span))
    keys = [key for key in _stored(db, *span) if key not in outdated]
    try:
        held = _merged([_kept(db, pack, list(outdated))])
    except (ValueError, IndexError):  # its arrays are damaged
        return False
    pairs = zip(_merged([_from_tables(db, keys)]), held, strict=True)
    are_alike = all(one.tobytes() == other.tobytes() for one, other in pairs)
    return are_alike and all(sketches.is_true(db, key) for key in keys)


def _stored(db: apsw.Connection, first_key: int, last_key: int) -> dict[int, bool]:
    """Whether each episode is pending. A shell may have deleted one's session."""
    rows = db.execute(
        """SELECT e.key, e.pending FROM stored_episodes e
           CROSS JOIN stored_sessions s ON s.key = e.session_key
           WHERE e.key BETWEEN ? AND ? ORDER BY e.key""",
        (first_key, last_key),
    )
    return dict(rows)


def _kept(db: apsw.Connection, pack: Pack, outdated: Sequence[int]) -> Contents:
    records, bits = layout.episodes_of(db, pack)
    digests, postings = layout.all_postings(db, pack)
    stays = ~np.isin(records["key"], outdated)
    places = (stays.cumsum() - 1)[postings["place"]]
    numbers = _as_numbers(digests, places, postings["frequency"])[stays[postings["place"]]]
    return Contents(records[stays], bits[:, stays], numbers)


def _from_tables(db: apsw.Connection, keys: Sequence[int]) -> Contents:
    records, bits = [], []
    words: list[str] = []
    steps: list[int] = []
    counts = []
    for key in keys:
        session_key, span, own_turns = episodes.with_turns(db, key)
        document = keyword_index.document_of(db, session_key, span, own_turns)
        columns = [stems_in(keyword_text.indexable(text)) for text in document]
        held = facets.of_episode(db, key, own_turns)
        for stems, step in zip(columns, STEPS, strict=True):
            for stem, count in Counter(stems).items():
                held[stem] = held.get(stem, 0) + count * step
        words += held
        steps += held.values()
        counts.append(len(held))
        times = db.execute(
            "SELECT earliest_at, latest_at FROM stored_episodes WHERE key = ?", (key,)
        )
        records.append((key, *times.get, sum(map(len, columns))))
        vectors = vector_index.of_turns(db, session_key, span.first, span.last)
        is_embedded = own_turns and all(turn.position in vectors for turn in own_turns)
        bits.append(vector_index.bits_of(own_turns, vectors) if is_embedded else b"")
    postings = _as_numbers(
        np.array(list(map(cache(layout.digest_of), words)), np.int64),
        np.arange(len(keys)).repeat(np.array(counts, int)),
        np.array(steps, int).clip(max=MOST_STEPS),
    )
    matrix = layout.as_bits(bits, vector_index.dimensions(db) or 0)
    return Contents(np.array(records, layout.EPISODE), matrix, postings)


def _merged(parts: Sequence[Contents]) -> Contents:
    parts = [part for part in parts if len(part.episodes)] or parts[:1]
    records = np.concatenate([part.episodes for part in parts])
    order = records["key"].argsort()
    moved = []
    for part in parts:
        places = records["key"][order].searchsorted(part.episodes["key"]).astype(np.uint64)
        old = part.postings >> PLACE_SHIFT & 0xFFFF
        moved.append(part.postings ^ (old ^ places[old]) << PLACE_SHIFT)
    bits = layout.side_by_side([part.bits for part in parts])
    return Contents(records[order], bits[:, order], np.sort(np.concatenate(moved)))


def _as_numbers(digests: Records, places: Records, frequencies: Records) -> NDArray[np.uint64]:
    shifted = digests.astype(np.uint64) << DIGEST_SHIFT | places.astype(np.uint64) << PLACE_SHIFT
    numbers: NDArray[np.uint64] = shifted | frequencies.astype(np.uint64)
    return numbers


def _rows(pack_key: int, numbers: NDArray[np.uint64]) -> Iterator[tuple[int, bytes]]:
    postings = np.empty(len(numbers), layout.POSTING)
    postings["place"], postings["frequency"] = numbers >> PLACE_SHIFT & 0xFFFF, numbers & 0xFF
    digests = (numbers >> DIGEST_SHIFT).astype(np.int64)
    starts = np.flatnonzero(np.diff(digests, prepend=-1))
    blob = postings.tobytes()
    bounds = [*(starts * layout.POSTING.itemsize).tolist(), len(blob)]
    for digest, (start, end) in zip(digests[starts].tolist(), pairwise(bounds), strict=True):
        yield pack_key << layout.DIGEST_BITS | digest, blob[start:end]
