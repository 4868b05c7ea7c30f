"""Embed the rest of long replies: the last and lowest work, for processes that have time."""

from episodestore.core import Core
from episodestore.errors import ModelError
from episodestore.storage import deep_vectors, staged_vectors

TURNS_A_STEP = 4


def embed_some(core: Core) -> bool:
    """One short step. Returns whether there was anything to do."""
    settings = core.settings.embedding
    if settings.background_windows_per_reply <= settings.windows_per_reply:
        return False
    with core.database.reading() as db:
        # A reindex would throw these vectors away.
        if staged_vectors.model(db) or not (batch := deep_vectors.waiting(db, TURNS_A_STEP)):
            return False
        spec = core.model.spec(db)
    if not (embedder := core.model.load_if_possible(spec)):
        return False
    from episodestore.embedding.vectors import to_int8  # it loads numpy

    passages = [(s.turn.labelled, settings.background_windows_per_reply) for s in batch if s.turn]
    try:
        embedded = iter(embedder.embed_passages(passages, 1))  # on one core: nobody is waiting
    except ModelError as error:
        core.model.note_failure(error)
        return False
    with core.database.writing() as db:
        if core.model.spec(db) == spec:
            for shallow in batch:
                rest = next(embedded)[shallow.windows :] if shallow.turn else []
                deep_vectors.put(db, shallow, list(map(to_int8, rest)))
    return True
