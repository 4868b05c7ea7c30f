"""apsw's shell, without the commands that reach past its read-only connection."""

import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO, cast

import apsw
from apsw.shell import Shell

from episodestore.cli.output import printable
from episodestore.features.exporting.formats import never_a_formula

# The others open files or connections, or run code. So may any that a later apsw adds.
COMMANDS = {
    *("bail", "echo", "exit", "header", "headers", "help", "indices", "mode", "nullvalue"),
    *("parameter", "print", "quit", "schema", "separator", "tables", "timer", "version", "width"),
}
INTRO = """Read-only SQL over every user's rows. Try .help, .tables, or:
  SELECT score, snippet FROM search('rate limits');
"""


def run_shell(db: apsw.Connection, *, as_json: bool) -> bool:
    """Whether all went well. A script stops at its first error, and a person goes on."""
    shell = ReadOnlyShell(stdout=_harmless(sys.stdout), stderr=_harmless(sys.stderr), db=db)
    shell.process_command(".mode json" if as_json else ".header on")
    shell.interactive = sys.stdin.isatty()
    shell.bail = not shell.interactive
    with TemporaryDirectory() as folder:  # what was looked for is as private as what was found
        shell.history_file = str(Path(folder, "history"))
        try:
            shell.cmdloop(INTRO)
        except Exception:  # the shell has printed it
            return False
    return True


class ReadOnlyShell(Shell):
    def __dir__(self) -> list[str]:
        """Help and completion list what they find here."""
        return [name for name in super().__dir__() if _is_offered(name)]

    def process_command(self, command: str) -> None:
        word = command.split()[0]
        if word[1:] not in COMMANDS:
            raise self.Error(f"This shell only reads, and has no {word}. See .help")
        super().process_command(command)

    def command_colour(self, cmd: object = ()) -> None:
        """Colours are made of the very characters that `printable` takes out."""
        super().command_colour(["off"])

    def output_csv(self, header: bool | None, line: Any) -> None:
        """Comma-separated values. Text that a spreadsheet would run gets a ' in front."""
        super().output_csv(header, [never_a_formula(c) if isinstance(c, str) else c for c in line])


def _is_offered(name: str) -> bool:
    return not name.startswith("command_") or name.removeprefix("command_") in COMMANDS


class _Harmless(io.TextIOBase):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(printable(text))
        self._stream.flush()
        return len(text)

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


def _harmless(stream: TextIO) -> TextIO:
    return cast(TextIO, _Harmless(stream))
