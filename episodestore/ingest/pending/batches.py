"""Embed a batch of turns; then store the vectors, and cut the episodes that now have them all."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import apsw

from episodestore.config.settings import EmbeddingSettings, EpisodeSettings
from episodestore.embedding.embedder import Embedder
from episodestore.embedding.vectors import blend, to_int8
from episodestore.ingest import cutting
from episodestore.ingest.editing import editing
from episodestore.storage import backlog, episodes, keyword_rows, turns, vector_index
from episodestore.storage.backlog import Batch
from episodestore.storage.episodes import Span
from episodestore.storage.turns import StoredTurn

ByText = Mapping[str, list[bytes]]
ByPosition = Mapping[int, list[bytes]]


def embed_batch(embedder: Embedder, batch: Batch, settings: EmbeddingSettings) -> ByText:
    new = {turn.labelled: turn for _, turn in batch.unembedded if turn.labelled not in batch.known}
    passages = [passage_of(turn, settings) for turn in new.values()]
    embedded = embedder.embed_passages(passages, settings.threads)
    as_int8 = ([to_int8(vector) for vector in windows] for windows in embedded)
    return batch.known | dict(zip(new, as_int8, strict=True))


def passage_of(turn: StoredTurn, settings: EmbeddingSettings) -> tuple[str, int]:
    """The text that stands for a turn, and how many windows of it are embedded."""
    windows = settings.windows_per_turn if turn.role == "user" else settings.windows_per_reply
    return turn.labelled, windows


def store_batch(
    db: apsw.Connection, batch: Batch, vectors: ByText, settings: EpisodeSettings
) -> None:
    for session_key, turn in batch.unembedded:
        vector_index.put_turn(db, session_key, turn, vectors[turn.labelled])
    with keyword_rows.gathered(db):
        for session_key in batch.session_keys:
            _settle(db, session_key, settings)


def _settle(db: apsw.Connection, session_key: int, settings: EpisodeSettings) -> None:
    if not (run := backlog.next_run(db, session_key)):
        return
    stored = turns.between(db, session_key, run[0].first, run[-1].last)
    vectors = vector_index.of_turns(db, session_key, run[0].first, run[-1].last)

    def within(first: int, last: int) -> list[StoredTurn]:
        return [turn for turn in stored if first <= turn.position <= last]

    def is_embedded(span: Span) -> bool:  # another writer may have added turns meanwhile
        return all(turn.position in vectors for turn in within(span.first, span.last))

    for group in _cut_together(list(takewhile(is_embedded, run))):
        first, last = group[0].first, group[-1].last
        if not within(first, last):  # its turns were deleted by hand
            with editing(db, session_key, first, last):
                for span in group:
                    episodes.delete(db, span.key)
            continue
        keys, ranges = [span.key for span in group], [(span.first, span.last) for span in group]
        if not group[0].closed:
            by_topic = _ranges_by_topic(within(first, last), vectors, settings)
            if by_topic != ranges:
                with editing(db, session_key, first, last):
                    keys, ranges = episodes.recut(db, session_key, group, by_topic), by_topic
        goes_on = not group[-1].sealed and episodes.overlapping(db, session_key, last + 1, limit=1)
        for key, (start, end) in zip(keys, ranges, strict=True):
            if key == keys[-1] and goes_on:
                break  # the next run cuts this remainder together with what follows it
            vector_index.put(db, key, vector_index.bits_of(within(start, end), vectors))
            episodes.mark_finished(db, key, closed=key != keys[-1] or group[-1].sealed)


def _cut_together(run: Sequence[Span]) -> Iterator[list[Span]]:
    """Split a run after each sealed episode, since no turn may cross there."""
    group: list[Span] = []
    for span in run:
        group.append(span)
        if span.sealed or span == run[-1]:
            yield group
            group = []


def _ranges_by_topic(
    run: Sequence[StoredTurn], vectors: ByPosition, settings: EpisodeSettings
) -> list[tuple[int, int]]:
    blended = {turn.position: blend(vectors[turn.position]) for turn in run}
    pieces = cutting.by_topic(run, blended, settings)
    return [(piece[0].position, piece[-1].position) for piece in pieces]
