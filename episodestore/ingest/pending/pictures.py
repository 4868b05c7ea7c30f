"""Read the words in pictures, if the OCR extra is installed. Older pictures are caught up on."""

import logging
import threading

from episodestore.core import Core
from episodestore.ingest.editing import editing
from episodestore.ingest.pending import ocr
from episodestore.storage import episodes, pictures

log = logging.getLogger(__name__)

_has_named_extra = threading.Event()


def read_next(core: Core, session_key: int | None) -> bool:
    """Returns whether there was a picture to read."""
    if not core.settings.images.ocr:
        return False
    if not ocr.is_available():
        _name_missing_extra(core)
        return False
    with core.database.reading() as db:
        unread = pictures.next_unread(db, session_key)
    if not unread:
        return False
    if (words := ocr.read_words(unread.data)) is None:
        return False
    with core.database.writing() as db:
        pictures.set_words(db, unread, core.cleaner.text(words))
        for its_session, position in pictures.places_of(db, unread.key) if words else ():
            with editing(db, its_session, position, position):
                pictures.refresh_shown(db, its_session, position)
                for span in episodes.overlapping(db, its_session, position, position):
                    episodes.mark_pending(db, span.key)
    return True


def _name_missing_extra(core: Core) -> None:
    """Once in a process, and only to somebody who has pictures."""
    if _has_named_extra.is_set():
        return
    with core.database.reading() as db:
        if pictures.next_unread(db, None):
            _has_named_extra.set()
            log.info(
                'Reading the words in images needs the `ocr` extra: run pip install ".[ocr]" '
                "in episodestore's folder, or set images.ocr to false."
            )
