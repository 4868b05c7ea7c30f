"""The change feed: follow the file from another program. Triggers write it; this only reads."""

from collections.abc import Iterator

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.features.feed.cursors import Cursor
from episodestore.features.feed.pages import Feed
from episodestore.records import Change


def changes(core: Core, user_id: str | None, after: object, follow: object) -> Iterator[Change]:
    """One user's changes, or everybody's. A bad cursor is refused at the call."""
    follow = arguments.flag(follow, "follow")
    feed = Feed(core, user_id)
    return _changes(feed, feed.beginning() if after is None else feed.resume(after), follow)


def _changes(feed: Feed, cursor: Cursor, follow: bool) -> Iterator[Change]:
    while True:
        page, cursor = feed.page(cursor)
        if page:
            yield from page
        elif follow:
            feed.wait()
        else:
            return
