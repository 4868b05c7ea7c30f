import pytest
from reading_kit import at, read

from episodestore.errors import UnreadableError

SAID = [("Ann", "Hi,\nyou"), ("assistant", "Hello")]


@pytest.mark.parametrize(
    "table",
    [
        'speaker,text\nAnn,"Hi,\nyou"\nassistant,Hello\n',
        'sep=;\r\n" Author ";MESSAGE\r\nAnn;"Hi,\r\nyou"\r\n;\r\nAssistant;Hello\r\n',
        'Chat log\n\nbody\tSender Name\n"Hi,\nyou"\tAnn\n\nHello\tbot\n',
        'role|name|content\nsystem||Rules\nuser|Ann|"Hi,\nyou"\nassistant||Hello',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, table):
    assert read(tmp_path, table).said == SAID


def test_prompts_and_responses_are_grouped_by_conversation(tmp_path):
    reading = read(tmp_path, "Conversation ID,Prompt,Response\na,1,2\nb,3,4\na,5,6\n,7,8\n")
    grouped = [(c.id, "".join(m.content for m in c.messages)) for c in reading.conversations]
    assert grouped == [("a", "125678"), ("b", "34")]
    assert [role for role, _ in reading.said[:2]] == ["user", "assistant"]


@pytest.mark.parametrize(
    "time",
    [
        "2025-03-14T09:00:00Z",
        "2025/03/14 10:00 GMT+1",
        "3/14/2025 9:00 AM",
        "14.03.2025 09:00",
        "14-Mar-2025 09:00",
        "1741942800",
        "1741942800000",
        "45730.375",
    ],
)
def test_each_spelling_of_a_time(tmp_path, time):
    assert read(tmp_path, f"time,text\n{time},Hi\n").times == [at("2025-03-14T09:00")]


def test_a_date_and_a_time_in_two_columns(tmp_path):
    assert read(tmp_path, "date,time,text\n14/3/2025,09:00,Hi\n").times == [at("2025-03-14T09:00")]


def test_a_time_that_cannot_be_read_is_reported(tmp_path):
    reading = read(tmp_path, "time,text\nsoon,Hi\n")
    assert "rows whose time could not be read: 1" in reading.reasons("note")
    with pytest.raises(UnreadableError, match=r"ingest\.date_order"):
        read(tmp_path, "time,text\n03/04/2025,Hi\n")


def test_long_cells_and_unquoted_commas_lose_nothing(tmp_path):
    reading = read(tmp_path, f"role,text\nuser,{'x' * 200_000}\nuser,Well, yes\n")
    assert (len(reading.said[0][1]), reading.said[1][1]) == (200_000, "Well, yes")


def test_a_table_with_no_text_column_is_refused(tmp_path):
    with pytest.raises(UnreadableError, match="no text column"):
        read(tmp_path, "sku,price\n1,2\n3,4\n", "prices.csv")
