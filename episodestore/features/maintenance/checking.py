"""Look over everything that a store depends on, and say what to do about each fault."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from episodestore.config.settings import Settings
from episodestore.core import Core
from episodestore.core.active_model import ActiveModel
from episodestore.embedding.spec import CUSTOM, ENDPOINT, ModelSpec
from episodestore.errors import EpisodeStoreError, ModelError, StorageError
from episodestore.ingest import api
from episodestore.ingest.capture import hook_faults
from episodestore.search import FileIndex, Search
from episodestore.storage import backlog, staged_vectors
from episodestore.storage.integrity import verifying

REPAIR = "run `episode-store check --repair`"
ERASE = "run `episode-store erase`"
RESTORE = "restore a backup, or salvage a copy with the sqlite3 shell's `.recover`"


@dataclass(frozen=True)
class Diagnosis:
    """It is a fault if it has a remedy."""

    subject: str
    text: str
    remedy: str | None = None


def check(settings: Settings) -> list[Diagnosis]:
    """It makes no store where there is none, and mends nothing."""
    findings, spec = [], ModelSpec.of(settings.embedding)
    path = settings.store.path
    try:
        if path.exists():
            with closing(Core(settings)) as core:
                findings += _of_file(core)
                spec = core.model_spec()
                if not any(finding.remedy for finding in findings):
                    findings += _of_work(core)
        else:
            findings.append(Diagnosis("file", f"{path} is not made yet"))
    except StorageError as error:
        cause, _, advice = str(error).partition("; ")
        if not any(finding.remedy for finding in findings):
            remedy = advice if advice and "episode-store check" not in advice else None
            findings.append(Diagnosis("file", cause, remedy or f"check the path, or {RESTORE}"))
    model = _of_model(settings, spec)
    trial = _of_trial(settings, spec, has_model=not model.remedy)
    return [*findings, *_of_access(path), model, trial, *_of_folders(settings)]


def _of_file(core: Core) -> list[Diagnosis]:
    path = core.database.path
    with core.database.reading() as db:
        if damage := verifying.damage(db):
            remedy = f"keep a copy and {REPAIR}; if that fails, {RESTORE}"
            return [Diagnosis("file", f"{path} is damaged: {damage}", remedy)]
        faults = [
            Diagnosis("indexes", text, ERASE if text == verifying.UNFINISHED_ERASURE else REPAIR)
            for text in verifying.disagreements(db)
        ]
    agreed = Diagnosis("indexes", "the tables, the keyword index and the vectors agree")
    return [Diagnosis("file", f"{path} is sound"), *(faults or [agreed])]


def _of_work(core: Core) -> Iterator[Diagnosis]:
    with core.database.reading() as db:
        waiting, staged = backlog.turns_waiting(db), staged_vectors.model(db)
    if waiting:
        yield Diagnosis("pending", f"turns that wait for their vectors: {waiting:,}")
    if staged:
        yield Diagnosis("pending", "a reindex is unfinished; `episode-store reindex` carries on")
    for fault in hook_faults(core):
        yield Diagnosis(
            "hook", fault, "remove the cause, and `episode-store ingest` the transcript"
        )


def _of_access(path: Path) -> Iterator[Diagnosis]:
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if not os.access(nearest, os.W_OK):
        yield Diagnosis(
            "file", f"{nearest} is read-only", "give this account the right to write it"
        )
    elif nearest == path and os.name == "posix" and path.stat().st_mode & 0o044:
        yield Diagnosis("file", "other accounts may read it, and so every user's conversations")


def _of_model(settings: Settings, spec: ModelSpec) -> Diagnosis:
    try:
        dimensions = len(ActiveModel(settings.embedding).load(spec).embed_query("a trial"))
    except ModelError as error:
        if spec.model.startswith(CUSTOM):
            return Diagnosis("model", f"{spec.model} is a program's own, so it was not tried")
        remedy = "go online once to fetch it, or set embedding.model to a folder that holds it"
        if spec.model.startswith(ENDPOINT):
            remedy = "start the endpoint, or correct embedding.url, embedding.model or the key"
        return Diagnosis("model", str(error), remedy)
    return Diagnosis("model", f"{spec.model} loads, and gives {dimensions} dimensions")


def _of_trial(settings: Settings, spec: ModelSpec, *, has_model: bool) -> Diagnosis:
    with tempfile.TemporaryDirectory(prefix="episodestore-") as folder:
        has_model = has_model and not spec.model.startswith(CUSTOM)
        # With no model, a folder that is missing spares a second wait for the hub.
        model = spec.model if has_model else str(Path(folder, "no-model"))
        url = settings.embedding.url if model.startswith(ENDPOINT) else ""
        spec = replace(spec, model=model.removeprefix(ENDPOINT))
        scratch = Settings(
            store=replace(settings.store, path=Path(folder, "trial.db")),
            embedding=replace(settings.embedding, url=url, **vars(spec)),
        )
        try:
            with closing(Core(scratch)) as core:
                for text in ("Bake the bread for an hour.", "The flight leaves at noon."):
                    session = api.SessionChange.checked(core, "trial", text)
                    api.add_episode(core, session, [{"role": "user", "content": text}], None)
                query = "airplane" if has_model else "flight"
                found = Search(FileIndex(core, "trial"), scratch, query, 0, 1, {}).results()
        except EpisodeStoreError as error:
            return Diagnosis("trial", str(error), "make room in the temporary folder, or reinstall")
    if not found or "flight" not in found[0].episode.session_id:
        return Diagnosis("trial", "a search missed what was just stored", "try another model")
    return Diagnosis("trial", "a scratch file stores and finds")


def _of_folders(settings: Settings) -> Iterator[Diagnosis]:
    for folder in settings.watch.folders:
        try:
            os.scandir(folder.path).close()
        except FileNotFoundError:
            yield Diagnosis("folder", f"{folder.path} is not made yet")
        except OSError as error:
            remedy = "make it a folder that this account can read, or change watch.folders"
            yield Diagnosis("folder", f"{folder.path}: {error.strerror}", remedy)
        else:
            yield Diagnosis("folder", f"{folder.path} can be read")
