"""`add_turns` takes the frameworks' own messages, as objects and as they are saved."""

import base64
import io
import json

import pytest
from langchain_core import messages as lc
from langchain_core.load import dumpd
from PIL import Image
from pydantic_ai import Agent, BinaryContent
from pydantic_ai.models.test import TestModel as ScriptedModel

from episodestore import InvalidInputError


@pytest.fixture
def store(open_store):
    return open_store(images={"ocr": False})


@pytest.fixture
def png():
    picture = io.BytesIO()
    Image.radial_gradient("L").resize((24, 24)).save(picture, "PNG")
    return picture.getvalue()


def turns_of(store):
    return [turn for episode in store.get_episodes("s") for turn in episode.turns]


@pytest.mark.parametrize("form", [lambda each: each, lc.message_to_dict, dumpd])
def test_langchains_messages(store, png, form):
    image = {"type": "image", "base64": base64.b64encode(png).decode(), "mime_type": "image/png"}
    history = [
        lc.SystemMessage("Be brief.", id="0"),
        lc.HumanMessage([{"type": "text", "text": "Is it sunny here?"}, image], name="Ann", id="1"),
        lc.AIMessage("", tool_calls=[{"name": "weather", "args": {}, "id": "call"}], id="2"),
        lc.ToolMessage("sunny", tool_call_id="call", name="weather", id="3"),
        lc.AIMessageChunk([{"type": "reasoning", "reasoning": "Hmm."}, "It is."], id="4"),
    ]
    store.add_turns("s", map(form, history[:2]))
    store.add_turns("s", map(form, history))
    assert [(turn.role, turn.name, turn.content) for turn in turns_of(store)] == [
        ("system", None, "Be brief."),
        ("user", "Ann", "Is it sunny here?"),
        ("tool", "weather", "sunny"),
        ("assistant", None, "It is."),
    ]
    assert turns_of(store)[1].images[0].data == png


@pytest.mark.parametrize("as_json", [False, True])
def test_pydantic_ais_messages_are_stored_once_as_the_history_grows(store, png, as_json):
    agent = Agent(ScriptedModel(custom_output_text="It is."), system_prompt="Be brief.")

    @agent.tool_plain
    def weather() -> dict[str, str]:
        return {"Zürich": "sunny"}

    first = agent.run_sync(["Is it sunny here?", BinaryContent(png, media_type="image/png")])
    store.add_turns("s", json.loads(first.all_messages_json()) if as_json else first.all_messages())
    second = agent.run_sync("Really?", message_history=first.all_messages())
    store.add_turns("s", second.all_messages())
    turns = turns_of(store)
    assert [(turn.role, turn.name, turn.content) for turn in turns] == [
        ("system", None, "Be brief."),
        ("user", None, "Is it sunny here?"),
        ("tool", "weather", '{"Zürich": "sunny"}'),
        ("assistant", None, "It is."),
        ("user", None, "Really?"),
        ("assistant", None, "It is."),
    ]
    assert turns[1].images[0].data == png
    assert abs((turns[-1].timestamp - second.response.timestamp).total_seconds()) < 0.002


def test_a_role_that_is_not_ours_is_an_error(store):
    with pytest.raises(InvalidInputError, match=r"turns\[1\]\['role'\].*critic"):
        store.add_turns("s", [lc.HumanMessage("Hi"), lc.ChatMessage("No.", role="critic")])
