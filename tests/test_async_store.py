"""The async stores have the plain ones' calls, leave the loop free, and can be cancelled."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest

from episodestore import (
    AsyncEpisodeStore,
    AsyncUserStore,
    EpisodeStore,
    InvalidInputError,
    NotFoundError,
    StorageError,
    UserStore,
)
from support import BAKING, DATABASE, chat, sessions_in, texts_of


def calls_of(kind):
    return {
        name: inspect.signature(call).parameters
        for name, call in inspect.getmembers(kind, inspect.isfunction)
        if not name.startswith("_")
    }


@pytest.mark.parametrize(
    ("plain", "awaited"), [(EpisodeStore, AsyncEpisodeStore), (UserStore, AsyncUserStore)]
)
def test_the_calls_are_the_same(plain, awaited):
    assert calls_of(awaited) == calls_of(plain), "add a line to store/asynchronous.py"
    for name in calls_of(plain).keys() - {"for_user", "changes"}:
        assert inspect.iscoroutinefunction(getattr(awaited, name)), name
        # A lazy result would do its reading on the loop.
        assert "Iterator" not in str(inspect.signature(getattr(plain, name)).return_annotation)


def test_both_stores_are_opened_alike():
    assert inspect.signature(AsyncEpisodeStore) == inspect.signature(EpisodeStore)


def test_it_stores_finds_raises_and_closes(db_path):
    async def main():
        async with AsyncEpisodeStore(db_path) as store:
            ann = store.for_user("ann")
            await asyncio.gather(
                ann.add_turns("bread", chat(*BAKING)),
                store.add_turns("graph", chat(*DATABASE), user_id="bob"),
            )
            assert sessions_in(await ann.search("pastry")) == ["bread"]
            assert {change.session_id async for change in store.changes("bob")} == {"graph"}
            with pytest.raises(NotFoundError):
                await ann.get_episodes("graph")
            with pytest.raises(InvalidInputError):
                await anext(ann.changes("no cursor"))
        with pytest.raises(StorageError, match="closed"):
            await ann.stats()

    asyncio.run(main())


def test_a_store_that_is_closed_unused_makes_no_file(db_path):
    store = AsyncEpisodeStore(db_path)
    asyncio.run(store.close())
    with pytest.raises(StorageError, match="closed"):
        asyncio.run(store.stats())
    assert not db_path.exists()


def test_a_write_that_waits_for_the_lock_can_be_cancelled_and_is_stored_whole(store, db_path):
    async def main(other):
        writing = AsyncEpisodeStore(db_path).add_turns("s", chat(*BAKING))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(writing, 0.3)
        other.execute("COMMIT")

    with closing(apsw.Connection(str(db_path))) as other:
        other.execute("BEGIN IMMEDIATE")
        asyncio.run(main(other))  # it waits for its threads
    assert texts_of(store, "s") == list(BAKING)


def test_followers_hold_no_thread_and_can_be_cancelled(db_path):
    async def main():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        async with AsyncEpisodeStore(db_path) as store:
            ann, bob = (
                asyncio.ensure_future(anext(store.for_user(name).changes(follow=True)))
                for name in ("ann", "bob")
            )
            await asyncio.sleep(0.25)
            await asyncio.wait_for(store.add_turns("s", chat("Hello"), user_id="ann"), 60)
            assert (await ann).session_id == "s"
            assert bob.cancel()
            with pytest.raises(asyncio.CancelledError):
                await bob

    asyncio.run(main())
