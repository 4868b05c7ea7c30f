"""Reach Qdrant: every request is retried, and its failure put into words, in this one place."""

import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException, ResourceExhaustedResponse
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from episodestore.basics import arguments
from episodestore.basics.retrying import TransientError, jittered, retry
from episodestore.config.loading import full_path
from episodestore.config.settings import QdrantSettings
from episodestore.errors import EpisodeStoreError

Answer = TypeVar("Answer")

API_KEY_VARIABLE = "QDRANT_API_KEY"
RETRY_SECONDS = (0.2, 0.6, 1.8)
LONGEST_WAIT_SECONDS = 30
PAGE_POINTS = 1000
USUAL_PORT = 6333
# An older server passes over `idf` in silence, and lets other users' words move a ranking.
OLDEST_SERVER = (1, 19)
URL = re.compile(r"https?://[^/@\s?#]+(/[^\s?#]*)?", re.IGNORECASE)
HOST_AND_PORT = re.compile(r"[\w.-]+:\d+/?")
COLLECTION_NAME = re.compile(r"\w[\w.-]{0,254}")


class QdrantError(EpisodeStoreError):
    """Qdrant cannot be reached, or refuses a request. The file is untouched."""


class UnavailableError(QdrantError, TransientError):
    """A failure that may pass."""


class Connection:
    """One collection at one target. Nothing is opened before the first request."""

    def __init__(self, target: object, settings: QdrantSettings) -> None:
        if not COLLECTION_NAME.fullmatch(settings.collection):
            raise arguments.wrong("qdrant.collection", "a plain name", settings.collection)
        self.settings = settings
        self.collection = settings.collection
        self.target = _checked(target)
        # How many replicas must agree on a point that is read. `describe` learns it.
        self.agreeing = 1
        self._is_new_enough = isinstance(self.target, Path)
        self._client: QdrantClient | None = None
        self._opening = threading.Lock()
        # The local mode is not safe to share among threads.
        self._turn = threading.Lock() if isinstance(self.target, Path) else nullcontext()

    def __str__(self) -> str:
        return f"the collection {self.collection!r} at {self.target}"

    def exists(self) -> bool:
        """Looking does not make a local folder."""
        if isinstance(self.target, Path) and not (self.target / "meta.json").is_file():
            return False
        self._check_version()
        return self.ask(lambda client: client.collection_exists(self.collection))

    def describe(self) -> models.CollectionInfo:
        info = self.ask(lambda client: client.get_collection(self.collection))
        params = info.config.params
        # One more than may have missed a deletion, so that forgotten text is never read.
        lagging = (params.replication_factor or 1) - (params.write_consistency_factor or 1)
        self.agreeing = max(lagging, 0) + 1
        return info

    def retrieve(self, point_ids: list[models.ExtendedPointId]) -> list[models.Record]:
        return self.ask(lambda c: c.retrieve(self.collection, point_ids, consistency=self.agreeing))

    def scroll(self, scope: models.Filter, fields: list[str]) -> Iterator[models.Record]:
        scroll = partial(
            QdrantClient.scroll,
            collection_name=self.collection,
            scroll_filter=scope,
            limit=PAGE_POINTS,
            with_payload=fields,
        )
        offset = None
        while True:
            page, offset = self.ask(partial(scroll, offset=offset))
            yield from page
            if offset is None:
                return

    def delete(self, which: list[str] | models.Filter) -> None:
        delete = partial(QdrantClient.delete, collection_name=self.collection)
        if isinstance(which, models.Filter):
            self.ask(partial(delete, points_selector=which))
            return
        for start in range(0, len(which), PAGE_POINTS):
            self.ask(partial(delete, points_selector=[*which[start : start + PAGE_POINTS]]))

    def ask(self, request: Callable[[QdrantClient], Answer]) -> Answer:
        """Run a request that is safe to repeat."""
        return retry(lambda: self._ask_once(request), jittered(RETRY_SECONDS), LONGEST_WAIT_SECONDS)

    def close(self) -> None:
        with self._opening:
            if self._client:
                self._client.close()
            self._client = None

    def _check_version(self) -> None:
        if self._is_new_enough:
            return
        version = self.ask(QdrantClient.info).version
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_SERVER:
            needed = ".".join(map(str, OLDEST_SERVER))
            raise QdrantError(
                f"Qdrant at {self.target} is version {version!r}: upgrade it to {needed} or later"
            )
        self._is_new_enough = True

    def _ask_once(self, request: Callable[[QdrantClient], Answer]) -> Answer:
        client = self._opened()
        try:
            with self._turn:
                return request(client)
        except ResponseHandlingException as error:
            cause = str(error.source).partition("\n")[0] or type(error.source).__name__
            raise UnavailableError(f"cannot reach Qdrant at {self.target}: {cause}") from error
        except (ResourceExhaustedResponse, QdrantException) as error:
            reason = f"Qdrant at {self.target} is overloaded: {error}"
            raise UnavailableError(reason, getattr(error, "retry_after_s", None) or None) from error
        except UnexpectedResponse as error:
            raise self._refusal(error) from error
        except (ValueError, AssertionError) as error:  # how the client meets what it cannot read
            cause = str(error).partition("\n")[0]
            raise QdrantError(f"cannot use {self}: {cause}") from error

    def _refusal(self, response: UnexpectedResponse) -> QdrantError:
        status = response.status_code or 0
        answered = f"Qdrant at {self.target} answered {status}"
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return QdrantError(f"{answered}: set {API_KEY_VARIABLE} to a key with access")
        detail = " ".join(response.content.decode(errors="replace").split())[:200]
        may_pass = status >= 500 or status in (408, 429)
        return (UnavailableError if may_pass else QdrantError)(f"{answered}: {detail}")

    def _opened(self) -> QdrantClient:
        with self._opening:
            self._client = self._client or self._open()
            return self._client

    def _open(self) -> QdrantClient:
        try:
            if isinstance(self.target, Path):
                # One code path serves both modes, so the local one is told things that it ignores.
                warnings.filterwarnings("ignore", "Payload indexes have no effect in the local")
                self.target.mkdir(mode=0o700, parents=True, exist_ok=True)
                return QdrantClient(path=str(self.target), force_disable_check_same_thread=True)
            return QdrantClient(
                url=self.target,
                # For a URL that names none. Qdrant itself is on 6333, and TLS is mostly a proxy's.
                port=None if self.target.lower().startswith("https:") else USUAL_PORT,
                api_key=os.environ.get(API_KEY_VARIABLE, "").strip() or None,
                timeout=self.settings.timeout_seconds,
                check_compatibility=False,  # a request of its own, outside our retries
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise QdrantError(f"cannot open Qdrant at {self.target}: {error}") from error


def _checked(target: object) -> str | Path:
    text = os.fspath(target) if isinstance(target, str | os.PathLike) else ""
    if URL.fullmatch(text):
        return text.rstrip("/")
    if not text or "://" in text or HOST_AND_PORT.fullmatch(text):
        raise QdrantError(  # without the text itself, which may hold a password
            "the target must be a folder, or a URL like http://localhost:6333; "
            f"a key goes in {API_KEY_VARIABLE}"
        )
    return full_path(text, Path.cwd())
