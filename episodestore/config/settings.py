"""Every setting, with its type, its default and its bounds. `episodes.toml` explains them."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import platformdirs

from episodestore.basics import arguments
from episodestore.errors import InvalidInputError

APP_NAME = "episodestore"
DEFAULT_MODEL = "all-MiniLM-L6-v2"


def number(default: float | None, least: float = 0, most: float = float("inf")) -> Any:
    return field(default=default, metadata={"least": least, "most": most})


def model_name(default: str) -> Any:
    """A model that fastembed knows, or a folder."""
    return field(default=default, metadata={"model": True})


@dataclass(frozen=True)
class StoreSettings:
    path: Path = field(
        default_factory=lambda: platformdirs.user_data_path(APP_NAME) / "episodes.db"
    )
    default_user: str = "default"
    require_user: bool = False
    timezone: str = ""
    lock_timeout_seconds: float = number(60, most=86_400)

    @cached_property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        from dateutil import tz

        return tz.tzlocal()


@dataclass(frozen=True)
class EmbeddingSettings:
    model: str = model_name(DEFAULT_MODEL)
    cache_dir: Path = field(
        default_factory=lambda: platformdirs.user_cache_path(APP_NAME) / "models"
    )
    window_tokens: int = number(128, least=16, most=8192)
    windows_per_turn: int = number(8, least=1, most=1000)
    windows_per_reply: int = number(1, least=1, most=1000)
    background_windows_per_reply: int = number(8, least=1, most=1000)
    query_prefix: str = ""
    passage_prefix: str = ""
    threads: int = number(0, most=1024)
    url: str = ""
    api_key_variable: str = "EPISODES_EMBEDDER_API_KEY"
    timeout_seconds: float = number(30, least=0.1, most=86_400)
    batch_size: int = number(32, least=1, most=2048)


@dataclass(frozen=True)
class EpisodeSettings:
    """A limit that is None was not set, and depends on what is cut: see `text.cutting.limits`."""

    sensitivity: float = number(0.5, most=1)
    silence_minutes: float | None = number(None)
    min_turns: int = number(2, least=1)
    max_turns: int | None = number(None)
    min_tokens: int = number(0)
    max_tokens: int | None = number(None)


@dataclass(frozen=True)
class SearchSettings:
    vector_weight: float = number(0.58, most=1000)
    keyword_weight: float = number(0.42, most=1000)
    recency_weight: float = number(0.3, most=1)
    half_life_days: float = number(30, least=0.001)
    rerank_model: str = model_name("Xenova/ms-marco-MiniLM-L-6-v2")
    rerank_candidates: int = number(10, least=1, most=1000)


@dataclass(frozen=True)
class IngestSettings:
    subagents: bool = False
    exclude_paths: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()
    date_order: Literal["auto", "day-first", "month-first"] = "auto"

    @property
    def day_first(self) -> bool | None:
        return None if self.date_order == "auto" else self.date_order == "day-first"


@dataclass(frozen=True)
class SecretsSettings:
    redact: bool = True
    card_numbers: bool = False
    ibans: bool = False
    patterns: tuple[str, ...] = ()


@dataclass(frozen=True)
class ForgettingSettings:
    keep_days: float = number(0, most=36_500)
    erase_seconds: float = number(60, least=1, most=86_400)


@dataclass(frozen=True)
class Folder:
    """A watched folder, and whose its files are."""

    path: Path
    user: str = ""
    project: str = ""


@dataclass(frozen=True)
class WatchSettings:
    folders: tuple[Folder, ...] = field(
        default_factory=lambda: (Folder(Path.home() / "episodestore-inbox"),)
    )
    settle_seconds: float = number(0.5, most=3600)
    poll: bool = False
    poll_seconds: float = number(1, least=0.05, most=86_400)
    rescan_seconds: float = number(300, least=1, most=86_400)


@dataclass(frozen=True)
class ImageSettings:
    store: bool = True
    max_megabytes: float = number(5, least=0.001, most=20)
    ocr: bool = True
    read_paths: bool = True


@dataclass(frozen=True)
class CaptureSettings:
    enable_conversation_storage: bool = True
    conversation_storage_min_length: int = number(100)
    conversation_storage_max_length: int = number(50_000, least=1)
    auto_store_conversations_on_checkpoint: bool = True
    auto_store_conversations_on_session_end: bool = True


@dataclass(frozen=True)
class RecallSettings:
    """Codex takes about 2,500 tokens from a hook, and Claude Code 10,000 characters."""

    at_start: bool = True
    start_tokens: int = number(500, least=50, most=2500)
    on_prompt: bool = True
    prompt_tokens: int = number(400, least=50, most=2500)
    seconds: float = number(1.5, least=0.5, most=600)


@dataclass(frozen=True)
class LlmSettings:
    """A setting that decides where text is sent belongs in `working_folder.within_bounds`."""

    url: str = ""
    model: str = ""
    api_key_variable: str = "EPISODES_API_KEY"
    timeout_seconds: float = number(120, least=0.1, most=86_400)
    max_characters: int = number(8000, least=200)
    max_answer_tokens: int = number(4096, least=1)


@dataclass(frozen=True)
class ChangeSettings:
    keep: int = number(100_000, least=1)


@dataclass(frozen=True)
class QdrantSettings:
    collection: str = "episodestore"
    shards: int = number(1, least=1)
    replicas: int = number(1, least=1)
    timeout_seconds: int = number(30, least=1, most=86_400)


@dataclass(frozen=True)
class Settings:
    store: StoreSettings = field(default_factory=StoreSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    episodes: EpisodeSettings = field(default_factory=EpisodeSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    ingest: IngestSettings = field(default_factory=IngestSettings)
    secrets: SecretsSettings = field(default_factory=SecretsSettings)
    forgetting: ForgettingSettings = field(default_factory=ForgettingSettings)
    watch: WatchSettings = field(default_factory=WatchSettings)
    images: ImageSettings = field(default_factory=ImageSettings)
    capture: CaptureSettings = field(default_factory=CaptureSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)
    changes: ChangeSettings = field(default_factory=ChangeSettings)
    qdrant: QdrantSettings = field(default_factory=QdrantSettings)

    def user(self, user_id: object) -> str:
        """The user meant by an argument. None is the default user, and never all users."""
        if user_id is not None:
            return arguments.identifier(user_id, "user_id")
        if self.store.require_user:
            raise InvalidInputError("a user must be named, because store.require_user is set")
        return self.store.default_user
