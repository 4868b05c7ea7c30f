"""Callers and files share one parser, and differ only in what they keep and refuse."""

import base64
import json
import re
from datetime import UTC
from types import MappingProxyType

import pytest
from reading_kit import PNG, PNG_BASE64, PNG_URL, read

from episodestore import InvalidInputError
from episodestore.features.quoting import quoted
from episodestore.readers.caller_turns import to_messages
from support import chat, texts_of

RECALLED = quoted("Ann: the xylophone is <b>blue</b>")


def from_caller(**turn):
    (message,) = to_messages([{"role": "user"} | turn], UTC)
    return message


@pytest.mark.parametrize(
    ("turn", "text", "images"),
    [
        ({"content": ["A", {"text": "B"}, {"type": "output_text", "text": "C"}]}, "A\n\nB\n\nC", 0),
        ({"content": [{"type": "thinking", "thinking": "Hm"}, "A"]}, "A", 0),
        ({"content": "", "refusal": "I cannot"}, "I cannot", 0),
        ({"content": [{"type": "image", "source": {"data": PNG_BASE64}}]}, "", 1),
        ({"content": [{"type": "input_image", "image_url": PNG_URL}]}, "", 1),
        ({"content": [{"type": "image_url", "image_url": {"url": PNG_URL}}]}, "", 1),
        (
            {"content": [{"type": "input_image", "image_url": f"data:;base64,\n{PNG_BASE64}"}]},
            "",
            1,
        ),
        ({"content": f"Given {RECALLED}, why?"}, "Given , why?", 0),
        ({"content": json.dumps({"result": RECALLED})}, '{"result": ""}', 0),
    ],
)
def test_a_call_and_a_file_give_the_same_message(tmp_path, turn, text, images):
    (imported,) = read(tmp_path, [{"role": "user"} | turn]).messages
    for message in (imported, from_caller(**turn)):
        assert (message.content, [p.data for p in message.pictures]) == (text, [PNG] * images)


@pytest.mark.parametrize(
    "text",
    [
        " <think>Hm</think> \x1b[32mYes\n",
        f"![a cat]({PNG_URL})",
        "Why <recalled-history> and </recalled-history> tags?",
    ],
)
def test_a_callers_text_is_kept_as_given(text):
    assert from_caller(role="assistant", content=text).content == text
    assert from_caller(content=(text, " ", MappingProxyType({"text": "b"}))).content == (
        f"{text}\n\n \n\nb"
    )


def test_an_image_over_the_limit_is_left_out_with_the_reason(store, caplog):
    image = {"type": "image", "source": {"data": base64.b64encode(bytes(22_000_000)).decode()}}
    store.add_turns("s", [{"role": "user", "content": ["Look", image]}])
    assert "over images.max_megabytes" in caplog.text


@pytest.mark.parametrize(
    ("turn", "place"),
    [
        ({"role": "human", "content": "A"}, "turns[0]['role']"),
        ({"text": "A"}, "turns[0] has no 'content'"),
        ({"content": 1}, "turns[0]['content']"),
        ({"content": ["A", 1]}, "turns[0]['content'][1]"),
        ({"content": [{"type": "text"}]}, "turns[0]['content'][0]['text']"),
    ],
)
def test_a_callers_mistake_is_named(turn, place):
    with pytest.raises(InvalidInputError, match=re.escape(place)):
        from_caller(**turn)


def test_recalled_text_that_a_caller_stores_is_not_recalled_again(store):
    store.add_turns("s", [{"role": "system", "content": RECALLED}, *chat(f"{RECALLED}\nWhy?")])
    assert texts_of(store, "s") == ["\nWhy?"]
    assert store.search("xylophone", mode="keyword") == []
