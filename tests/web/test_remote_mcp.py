"""MCP over streamable HTTP, with the SDK's own client."""

from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def agent(served, token):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{served.address}mcp", http_client=http)) as client,
    ):
        yield client


async def test_each_token_has_its_own_users_memory(served, store):
    async with agent(served, served.token("ann")) as ann, agent(served, served.token("bob")) as bob:
        await ann.call_tool("store_conversation", {"content": "User: we chose the zeppelin"})
        found = [await c.call_tool("search_conversations", {"query": "chose"}) for c in (ann, bob)]
    assert ["zeppelin" in each.content[0].text for each in found] == [True, False]
    assert store.users() == ["ann"]


async def test_a_read_only_token_has_no_tool_that_stores(served, store):
    async with agent(served, served.token(read_only=True)) as client:
        tools = (await client.list_tools()).tools
        assert tools and all(tool.annotations.read_only_hint for tool in tools)
        assert (await client.call_tool("store_conversation", {"content": "User: hi"})).is_error
    assert store.users() == []


async def test_a_checkpoint_takes_nothing_from_the_servers_folder(served):
    Path(".git").mkdir()
    Path(".git/HEAD").write_text("ref: refs/heads/main\n")
    async with agent(served, served.token()) as client:
        stored = (await client.call_tool("store_conversation_checkpoint", {})).structured_content
    assert (stored["project"], stored["git_branch"]) == (None, None)
