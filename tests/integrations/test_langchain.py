"""The retriever, under LangChain's own suite and ours."""

import asyncio
import json

import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests

from episodestore import AsyncEpisodeStore, InvalidInputError
from episodestore.integrations.langchain import EpisodeRetriever
from support import BAKING, DATABASE, chat


class TestStandardSuite(RetrieversIntegrationTests):
    retriever_constructor = EpisodeRetriever
    retriever_query_example = "sourdough"

    @pytest.fixture(autouse=True)
    def _filled(self, store):
        self.store = store
        for number, text in enumerate(BAKING):
            store.add_episode(f"baking {number}", chat(text))

    @property
    def retriever_constructor_params(self):
        return {"store": self.store}


def test_documents_are_the_users_own_episodes(store, db_path):
    episode = store.add_episode("bread", chat(*BAKING), user_id="ann", project="home")
    store.add_episode("graph", chat(*DATABASE), user_id="ann", project="work")
    store.add_episode("also bread", chat(*BAKING), project="home")
    retriever = EpisodeRetriever(store=store.for_user("ann"), options={"project": "home"})
    (document,) = retriever.invoke("pastry")
    assert document.id == episode.id
    assert document.page_content.startswith(f"user: {BAKING[0]}\nassistant: {BAKING[1]}")
    assert json.loads(json.dumps(document.metadata))["session_id"] == "bread"
    assert retriever.invoke("pastry", project="work")[0].metadata["session_id"] == "graph"

    async def awaited():
        async with AsyncEpisodeStore(db_path) as other:
            return await EpisodeRetriever(store=other.for_user("ann")).ainvoke("pastry", k=1)

    assert [each.id for each in asyncio.run(awaited())] == [episode.id]


def test_a_user_is_named_only_by_binding_the_store(store):
    with pytest.raises(ValueError, match="user_id"):
        EpisodeRetriever(store=store, user_id="ann")
    with pytest.raises(InvalidInputError, match="user_id"):
        EpisodeRetriever(store=store).invoke("bread", user_id="ann")
