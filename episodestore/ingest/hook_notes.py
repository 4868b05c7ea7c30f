"""The notes that a hook leaves when the file is locked, or is of an older format."""

import json
import secrets
from dataclasses import asdict, fields
from pathlib import Path

from episodestore.storage.sources.hooked_transcripts import Call


def leave(store: Path, call: Call) -> None:
    _folder(store).mkdir(mode=0o700, exist_ok=True)
    partial = _folder(store) / f"{call.at}-{secrets.token_hex(4)}.partial"
    partial.write_text(json.dumps(asdict(call)), encoding="ascii")
    partial.replace(partial.with_suffix(".json"))


def waiting(store: Path) -> dict[Path, Call]:
    """The notes beside a store, the oldest first."""
    calls = {}
    for note in sorted(_folder(store).glob("*.json")):
        try:
            calls[note] = _parsed(note.read_bytes())
        except FileNotFoundError:
            continue  # another process has just taken it in
        except (OSError, ValueError, TypeError):
            calls[note] = Call(at=0, fault=f"its note {note.name} was damaged")
    return calls


def _parsed(data: bytes) -> Call:
    call = Call(**json.loads(data))
    for field in fields(Call):
        if not isinstance(getattr(call, field.name), field.type):  # type: ignore[arg-type]
            raise TypeError(field.name)
    return call


def _folder(store: Path) -> Path:
    return Path(f"{store.resolve()}-hooks")
