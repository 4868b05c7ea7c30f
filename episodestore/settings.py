"""Every setting, with its type, its default and its bounds. `episodes.toml` explains them."""

from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import platformdirs

APP_NAME = "episodestore"
DEFAULT_MODEL = "all-MiniLM-L6-v2"


def number(default: float, least: float = 0, most: float = float("inf")) -> Any:
    return field(default=default, metadata={"least": least, "most": most})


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
    model: str = DEFAULT_MODEL
    cache_dir: Path = field(
        default_factory=lambda: platformdirs.user_cache_path(APP_NAME) / "models"
    )
    window_tokens: int = number(128, least=16, most=8192)
    windows_per_turn: int = number(8, least=1, most=1000)
    windows_per_reply: int = number(1, least=1, most=1000)
    query_prefix: str = ""
    passage_prefix: str = ""
    threads: int = number(0, most=1024)


@dataclass(frozen=True)
class EpisodeSettings:
    sensitivity: float = number(0.5, most=1)
    silence_minutes: float = number(60)
    min_turns: int = number(2, least=1)
    max_turns: int = number(16)
    min_tokens: int = number(0)
    max_tokens: int = number(1000)


@dataclass(frozen=True)
class SearchSettings:
    vector_weight: float = number(0.5, most=1000)
    keyword_weight: float = number(0.5, most=1000)
    recency_weight: float = number(0.3, most=1)
    half_life_days: float = number(30, least=0.001)


@dataclass(frozen=True)
class IngestSettings:
    subagents: bool = False
    exclude_paths: tuple[str, ...] = ()
    exclude_projects: tuple[str, ...] = ()
    date_order: Literal["auto", "day-first", "month-first"] = "auto"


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
class Settings:
    store: StoreSettings = field(default_factory=StoreSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    episodes: EpisodeSettings = field(default_factory=EpisodeSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    ingest: IngestSettings = field(default_factory=IngestSettings)
    watch: WatchSettings = field(default_factory=WatchSettings)
