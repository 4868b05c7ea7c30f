"""Text in every encoding that the manual lists, and logs that end inside a character."""

import subprocess
import sys

import pytest
from reading_kit import jsonl, read, read_path, write

WESTERN = "Grüße aus München, it’s “fine” at the café for €5"
TEXTS = {
    "cp1252": WESTERN,
    "cp1250": "Dzień dobry, czy możemy dziś porozmawiać o budżecie i o następnych krokach?",
    "cp1254": "Günaydın, bugün yeni projeyi ve teslim tarihini konuştuğumuz için teşekkürler.",
    "cp874": "สวัสดีครับ วันนี้เราคุยกันเรื่องโครงการใหม่และกำหนดส่งงาน",
    "cp1251": "Привет, как твои дела сегодня? Мы обсуждали новый проект и сроки его сдачи.",
    "koi8-r": "Привет, как твои дела сегодня? Мы обсуждали новый проект и сроки сдачи.",
    "cp1253": "Καλημέρα, σήμερα συζητήσαμε για το νέο έργο και την προθεσμία του.",
    "cp1255": "שלום, היום דיברנו על הפרויקט החדש ועל לוח הזמנים שלו.",
    "cp1256": "مرحبا، تحدثنا اليوم عن المشروع الجديد وموعد تسليمه.",
    "cp932": "今日は新しい計画と、その締め切りについて話しました。",
    "gb18030": "我们今天讨论了新的项目和它的完成时间。",
    "big5hkscs": "我們今天討論了新的項目和它的完成時間。",
    "cp949": "오늘 우리는 새로운 계획과 마감일에 대해 이야기했습니다.",
}
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def agent_line(words):
    message = {"role": "user", "content": words}
    return jsonl({"type": "user", "sessionId": "s", "message": message}).encode()


def plain_line(words):
    return jsonl({"role": "user", "content": words}).encode()


@pytest.mark.parametrize("encoding", TEXTS)
def test_an_older_encoding_is_read_with_a_note(tmp_path, encoding):
    reading = read(tmp_path, f"User: {TEXTS[encoding]}\n".encode(encoding))
    assert reading.said == [("user", TEXTS[encoding])]
    assert f"the encoding was taken to be {encoding}" in reading.reasons("note")


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("words", ["Hi", *TEXTS.values()], ids=["ascii", *TEXTS])
def test_unicode_is_read_with_no_note(tmp_path, encoding, words):
    reading = read(tmp_path, f"User: {words}\nAssistant: Yes\n".encode(encoding))
    assert reading.said == [("user", words), ("assistant", "Yes")]
    assert not [note for note in reading.reasons("note") if "encoding" in note]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(tmp_path, encoding):
    text = f"User: {'plain words ' * 50_000}\nAssistant: {WESTERN}\n"
    assert read(tmp_path, text.encode(encoding)).said[-1] == ("assistant", WESTERN)


@pytest.mark.parametrize("line", [agent_line, plain_line])
@pytest.mark.parametrize("first", ["plain", "café"])
def test_a_live_log_may_be_cut_inside_a_character(tmp_path, line, first):
    whole = line(first) + line("Next") + line("日本")
    early = read_path(write(tmp_path, whole[: whole.index("日".encode()) + 2]))
    assert early.said == [("user", first), ("user", "Next")]
    assert read_path(write(tmp_path, whole), early.bookmark).said[-1] == ("user", "日本")


def test_a_damaged_byte_does_not_change_how_an_agents_log_is_read(tmp_path):
    damaged = agent_line("x?y").replace(b"?", b"\xe6")
    reading = read(tmp_path, agent_line("café") + damaged)
    assert reading.said == [("user", "café"), ("user", "x\ufffdy")]
    assert reading.bookmark


def test_an_agents_log_is_read_without_the_detector(tmp_path):
    probe = (
        "import sys, datetime, pathlib; from episodestore import readers;"
        "found = list(readers.read(pathlib.Path(sys.argv[1]), readers.ReadOptions(datetime.UTC)));"
        "print('café' in repr(found), 'chardet' in sys.modules)"
    )
    log = write(tmp_path, agent_line("café"))
    assert subprocess.check_output([sys.executable, "-c", probe, log]).split() == [
        b"True",
        b"False",
    ]
