"""The change feed: follow the file from another program. Triggers write it; this only reads."""

from collections.abc import AsyncIterator, Iterator

from episodestore.basics import arguments
from episodestore.core import Core
from episodestore.features.feed.cursors import Cursor
from episodestore.features.feed.pages import POLL_SECONDS, Feed
from episodestore.records import Change


def changes(core: Core, user_id: str | None, after: object, follow: object) -> Iterator[Change]:
    """One user's changes, or everybody's. A bad cursor is refused at the call."""
    follow = arguments.flag(follow, "follow")
    feed = Feed(core, user_id)
    return _changes(feed, feed.start(after), follow)


def _changes(feed: Feed, cursor: Cursor, follow: bool) -> Iterator[Change]:
    while True:
        page, cursor = feed.page(cursor)
        if page:
            yield from page
        elif follow:
            feed.wait()
        else:
            return


async def awaited_changes(
    core: Core, user_id: str, after: object, follow: object
) -> AsyncIterator[Change]:
    """Reads in a thread and waits on the loop, so that cancelling leaves nothing running."""
    from asyncio import sleep, to_thread

    follow = arguments.flag(follow, "follow")
    feed = await to_thread(Feed, core, user_id)
    cursor = await to_thread(feed.start, after)
    while True:
        page, cursor = await to_thread(feed.page, cursor)
        for change in page:
            yield change
        if not page and not follow:
            return
        while not page and not await to_thread(feed.has_news):
            await sleep(POLL_SECONDS)
