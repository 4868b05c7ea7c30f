"""`EpisodeSession` does what the SDK's own `SQLiteSession` does."""

import asyncio
from contextlib import closing

from agents.testing import ScriptedModel, assistant_message, function_call

from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, function_tool
from episodestore import AsyncEpisodeStore
from episodestore.integrations.openai_agents import EpisodeSession
from support import sessions_in


@function_tool
def forecast(town: str) -> str:
    return f"Drizzle in {town}."


async def observe(session):
    """All that the model and the application see of a session."""
    towns = ("Lisbon", "Porto")
    calls = [function_call("forecast", {"town": town}, call_id=town) for town in towns]
    model = ScriptedModel([calls, *([assistant_message(t)] for t in ("Wet.", "Yes.", "Yes."))])
    agent = Agent(name="weather", model=model, tools=[forecast])

    async def run(question, **settings):
        config = RunConfig(tracing_disabled=True, **settings)
        await Runner.run(agent, question, session=session, run_config=config)

    seen = [await session.get_items(), await session.pop_item(), await session.clear_session()]
    await session.add_items([{"role": "user", "content": "A false start."}])
    await session.clear_session()
    await run("What is the weather?")
    await run("An umbrella, then?")
    popped = await asyncio.gather(session.pop_item(), session.pop_item())
    seen.append(sorted(popped, key=str))
    await run("A coat, then?", session_settings=SessionSettings(limit=1))
    seen += [await session.get_items(limit) for limit in (-1, 0, 1, 4, 99, None)]
    return [[call.input for call in model.calls], *seen]


def test_a_run_with_tool_calls_goes_as_with_the_sdks_session(db_path):
    async def compare():
        async with AsyncEpisodeStore(db_path) as store:
            with closing(SQLiteSession("s")) as theirs:
                expected = await observe(theirs)
            assert len(expected[-1]) == 8
            assert await observe(EpisodeSession("s", store, user_id="ann")) == expected
            assert sessions_in(await store.search("drizzle", "ann", mode="keyword")) == ["s"]
            assert await EpisodeSession("s", store, user_id="bob").get_items() == []

    asyncio.run(compare())
