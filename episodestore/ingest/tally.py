"""Count what an import does, so that nothing happens silently."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from episodestore.records import Counts, FileNote, IngestReport


@dataclass
class Tally:
    files: Counter[str] = field(default_factory=Counter)
    conversations: Counter[str] = field(default_factory=Counter)
    turns: Counter[str] = field(default_factory=Counter)
    errors: list[FileNote] = field(default_factory=list)
    skipped: list[FileNote] = field(default_factory=list)
    notes: list[FileNote] = field(default_factory=list)
    # The sessions that the files turned out to hold, whether or not they had anything new.
    session_keys: set[int] = field(default_factory=set)
    paths_read: set[str] = field(default_factory=set)  # the files that held them
    doubts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by path and kind

    def doubt(self, path: str, counts: Mapping[str, int]) -> None:
        self.doubts.update({(path, kind): int(count) for kind, count in counts.items() if count})

    def report(self) -> IngestReport:
        doubts = [FileNote(path, f"{kind}: {n}") for (path, kind), n in self.doubts.items()]
        return IngestReport(
            files=Counts(**self.files),
            conversations=Counts(**self.conversations),
            turns=Counts(**self.turns),
            errors=self.errors,
            skipped=list(dict.fromkeys(self.skipped)),
            notes=[*dict.fromkeys(self.notes), *doubts],
        )
