"""Read the words in pictures, if the OCR extra is installed. Older pictures are caught up on."""

from episodestore.core import Core
from episodestore.ingest.pending import ocr
from episodestore.storage import episodes, pictures
from episodestore.storage.editing import editing


def read_next(core: Core, session_key: int | None) -> bool:
    """Returns whether there was a picture to read."""
    if not core.settings.images.ocr or not ocr.is_available():
        return False
    with core.database.reading() as db:
        unread = db.execute(
            """SELECT key, digest, data FROM pictures p
               WHERE words IS NULL AND (?1 IS NULL OR EXISTS (
                   SELECT 1 FROM turn_pictures WHERE picture_key = p.key AND session_key = ?1))
               ORDER BY key DESC LIMIT 1""",
            (session_key,),
        ).get
    if not unread:
        return False
    key, digest, data = unread
    if (words := ocr.read_words(data)) is None:
        return False
    with core.database.writing() as db:
        db.execute(
            "UPDATE pictures SET words = ? WHERE key = ? AND digest = ?",
            (core.cleaner.text(words), key, digest),
        )
        places = db.execute(
            "SELECT DISTINCT session_key, position FROM turn_pictures WHERE picture_key = ?", (key,)
        )
        for its_session, position in list(places) if words else ():
            with editing(db, its_session, position, position):
                pictures.refresh_shown(db, its_session, position)
                for span in episodes.overlapping(db, its_session, position, position):
                    episodes.mark_pending(db, span.key)
    return True
