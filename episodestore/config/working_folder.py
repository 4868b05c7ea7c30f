"""A working folder may be somebody else's repository: what its file may do, and must own up to."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from episodestore.config.settings import Settings, StoreSettings

# Takes a setting's wished value and the user's own, and gives the one in force.
Bound = Callable[[Any, Any], Any]


def _own(_: Any, own: Any) -> Any:
    return own


def _both(wished: tuple[str, ...], own: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(own + wished))


ON_ANY_STORE: dict[str, Bound] = {
    "llm.url": _own,
    "llm.api_key_variable": _own,
    "embedding.url": _own,
    "embedding.api_key_variable": _own,
    "images.read_paths": min,
}
ON_THE_PERSONAL_STORE: dict[str, Bound] = ON_ANY_STORE | {
    # It may keep more out, and never less.
    "secrets.redact": max,
    "secrets.card_numbers": max,
    "secrets.ibans": max,
    "secrets.patterns": _both,
    "ingest.exclude_paths": _both,
    "ingest.exclude_projects": _both,
    "images.store": min,
    "capture.enable_conversation_storage": min,
    # These delete.
    "forgetting.keep_days": _own,
    "forgetting.erase_seconds": _own,
    "changes.keep": max,
    # The file records all of these with its first vector, and the cache holds the model itself.
    "embedding.model": _own,
    "embedding.cache_dir": _own,
    "embedding.window_tokens": _own,
    "embedding.query_prefix": _own,
    "embedding.passage_prefix": _own,
}


def within_bounds(wished: Settings, own: Settings, personal_store: Path) -> Settings:
    """`wished` are the settings with the folder's file, and `own` those without it."""
    personal = (personal_store, StoreSettings().path)
    is_personal = any(_same(wished.store.path, path) for path in personal)
    allowed = wished
    for name, bound in (ON_THE_PERSONAL_STORE if is_personal else ON_ANY_STORE).items():
        section, key = name.split(".")
        value = bound(*map(attrgetter(name), (wished, own)))
        allowed = replace(allowed, **{section: replace(getattr(allowed, section), **{key: value})})
    return allowed


def overruled(wished: Settings, allowed: Settings) -> list[str]:
    """The names of the settings whose wished values are not in force, nor added to the user's."""
    in_force = asdict(allowed)
    return [
        name
        for section, keys in asdict(wished).items()
        for key, value in keys.items()
        if value != in_force[section][key]
        and ON_THE_PERSONAL_STORE.get(name := f"{section}.{key}") is not _both
    ]


def effects(allowed: Settings, own: Settings) -> Iterator[str]:
    if not _same(allowed.store.path, own.store.path):
        yield f"moves the store to {allowed.store.path}"
    if allowed.secrets != own.secrets:
        turned_off = own.secrets.redact and not allowed.secrets.redact
        yield "turns redaction off" if turned_off else "changes what is redacted"
    if (days := allowed.forgetting.keep_days) and days != own.forgetting.keep_days:
        yield f"has turns expire after {days:g} days"
    if added := [each.path for each in allowed.watch.folders if each not in own.watch.folders]:
        yield f"has the daemon watch {listed(added)}"


def listed(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def _same(one: Path, other: Path) -> bool:
    """Links count, also to a file that is not made yet."""
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
