"""Read the words in pictures, if the OCR extra is installed. Older pictures are caught up on."""

from episodestore.core import Core
from episodestore.ingest.editing import editing
from episodestore.ingest.pending import ocr
from episodestore.storage import episodes, pictures


def read_next(core: Core, session_key: int | None) -> bool:
    """Returns whether there was a picture to read."""
    if not core.settings.images.ocr or not ocr.is_available():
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
