"""Write one consistent state of the file to a new one."""

from contextlib import closing
from pathlib import Path

from episodestore.storage import vector_rebuilding
from episodestore.storage.connecting import connect, create_private_file, explained_errors
from episodestore.storage.database import Database


def write_copy(database: Database, path: Path, *, shown_as: Path, plain: bool) -> None:
    """Errors name `shown_as`. `plain` leaves out the vec0 table."""
    create_private_file(path)
    # An error here is far more likely the new file's than the store's.
    with database.connection() as db, explained_errors(shown_as):
        db.execute("VACUUM INTO ?", (str(path),))
    if plain:
        with explained_errors(shown_as), closing(connect(path, 0)) as copy:
            vector_rebuilding.drop(copy)
