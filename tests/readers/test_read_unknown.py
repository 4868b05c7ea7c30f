"""When a format changes, the report says so."""

import pytest
from reading_kit import read
from reading_samples import ai_chat, gpt_chat

from episodestore.readers.unknown import Unknown, holds_prose

SENTENCE = "The dough should rest for two hours."


@pytest.mark.parametrize("text", [SENTENCE, "Да, это очень хорошо", "生地は二時間休ませます"])
def test_a_sentence_at_any_depth_is_prose(text):
    assert holds_prose({"a": [1, {"b": text}]})


def test_ids_paths_and_states_are_not_prose():
    assert not holds_prose(["/home/ann/my shop", "in progress", "2025-03-14 09:00:00 +01 00", None])


def test_a_note_counts_each_kind_and_quotes_nothing():
    unknown = Unknown()
    for kind, words in [("memo", SENTENCE), ("memo", SENTENCE), (SENTENCE, SENTENCE), ("n", "ok")]:
        unknown.add(kind, {"text": words})
    (note,) = unknown.notices("chatgpt", found_nothing=False)
    assert note.kind == "note"
    assert note.reason.endswith("unknown to the chatgpt reader: memo (2), unnamed (1)")


def test_an_export_whose_words_have_all_moved_fails(tmp_path):
    reading = read(tmp_path, [gpt_chat({"speaker": "user", "pieces": [SENTENCE]})])
    (reason,) = reading.reasons("failed")
    assert "looks like chatgpt" in reason


def test_an_export_that_is_really_empty_is_only_skipped(tmp_path):
    reading = read(tmp_path, [ai_chat(name=SENTENCE)])
    assert reading.reasons("failed") == []
    assert reading.reasons("skipped") == ["a conversation with no messages"]
