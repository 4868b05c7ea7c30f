"""Import a file that came from another machine, and so has no place on this one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.ingest import importing
from episodestore.ingest.sources import OfferedFile
from episodestore.ingest.tally import Tally
from episodestore.records import IngestReport

LONGEST_NAME_BYTES = 255


@dataclass(frozen=True)
class Upload(OfferedFile):
    is_local = False

    @property
    def name(self) -> str:
        return f"upload:{self.path.name}"


@contextmanager
def receiving(name: str, user_id: str, project: str | None) -> Iterator[Upload]:
    """A private place to write it to, for the length of the block. Readers go by its name."""
    is_plain = PureWindowsPath(arguments.identifier(name, "name")).name == name != ".."
    if not is_plain or len(name.encode()) > LONGEST_NAME_BYTES:
        raise arguments.wrong("name", "a file's name, with no folder", name)
    with TemporaryDirectory(prefix="episodestore-") as private:
        folder = Path(private, "uploads")  # some formats take a title from the folder
        folder.mkdir()
        yield Upload(folder / name, user_id, arguments.optional_text(project, "project"))


def take_in(core: Core, upload: Upload) -> IngestReport:
    """Commits the text, and leaves it pending."""
    tally = Tally()
    importing.import_all(core, [upload], tally, afresh=True)
    return tally.report()
