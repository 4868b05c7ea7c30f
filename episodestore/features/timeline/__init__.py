"""Sessions and their episodes over time: as an outline, and as one self-contained page."""

from collections.abc import Callable, Iterable

from episodestore.core import Core
from episodestore.features.exporting import Choice
from episodestore.features.timeline.outline import Outline, read_outline


def read_timeline(
    core: Core,
    user_id: str,
    choice: Choice,
    limit: int | None,
    *,
    save_page: Callable[[Iterable[str]], None] | None,
    with_turns: bool,
) -> Outline:
    """`save_page` is given the page in pieces, from the same view of the file as the outline."""
    with core.reading_as(user_id) as (db, user_key):
        outline = read_outline(db, user_key, choice, limit)
        if save_page:
            from episodestore.features.timeline import html, snapshot  # they load numpy

            data = snapshot.Snapshot(db, user_key, outline, core.settings.store.zone, with_turns)
            save_page(html.write_page(data.pieces()))
    return outline
