"""A working folder may be somebody else's repository: what its file may do, and must own up to."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from episodestore.config.settings import Settings, StoreSettings


def within_bounds(wished: Settings, own: Settings, personal_store: Path) -> Settings:
    """`wished` are the settings with the folder's file, and `own` those without it."""
    llm = replace(wished.llm, url=own.llm.url, api_key_variable=own.llm.api_key_variable)
    embedding = replace(
        wished.embedding, url=own.embedding.url, api_key_variable=own.embedding.api_key_variable
    )
    reads_paths = wished.images.read_paths and own.images.read_paths
    wished = replace(wished, images=replace(wished.images, read_paths=reads_paths))
    if not any(_same(wished.store.path, path) for path in (personal_store, StoreSettings().path)):
        return replace(wished, llm=llm, embedding=embedding)
    secrets = replace(
        wished.secrets,
        redact=wished.secrets.redact or own.secrets.redact,
        card_numbers=wished.secrets.card_numbers or own.secrets.card_numbers,
        ibans=wished.secrets.ibans or own.secrets.ibans,
        patterns=tuple(dict.fromkeys(own.secrets.patterns + wished.secrets.patterns)),
    )
    # The file records all of these with its first vector, and the cache holds the model itself.
    embedding = replace(
        embedding,
        model=own.embedding.model,
        cache_dir=own.embedding.cache_dir,
        window_tokens=own.embedding.window_tokens,
        query_prefix=own.embedding.query_prefix,
        passage_prefix=own.embedding.passage_prefix,
    )
    return replace(wished, llm=llm, secrets=secrets, embedding=embedding, forgetting=own.forgetting)


def overruled(wished: Settings, allowed: Settings) -> list[str]:
    """The names of the settings whose wished values are not in force."""
    in_force = asdict(allowed)
    return [
        f"{section}.{key}"
        for section, keys in asdict(wished).items()
        for key, value in keys.items()
        if value != in_force[section][key] and key != "patterns"  # those are added to the user's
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
