"""The public data sets, in one shape. No label ever reaches a store."""

import json
import lzma
import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from episodestore import EpisodeStore

Turn = dict[str, Any]
Place = tuple[str, int]  # a session's id, and a position in it

LOCOMO_TUNING = ("conv-26", "conv-30", "conv-41")


@dataclass(frozen=True)
class Question:
    text: str
    now: datetime
    sessions: set[str]  # that hold the evidence
    turns: set[Place]
    kind: str = ""
    answers: tuple[str, ...] = ()  # literal spans, any of which shows the answer


@dataclass(frozen=True)
class History:
    """One user's sessions, and the questions asked of them."""

    user_id: str
    sessions: dict[str, list[Turn]]
    questions: list[Question]
    archive: Path | None = None  # of agents' logs

    def add_to(self, store: EpisodeStore) -> None:
        if self.archive:
            with TemporaryDirectory() as folder, tarfile.open(self.archive) as logs:
                logs.extractall(folder, filter="data")
                store.ingest(folder, user_id=self.user_id)
        for session_id, turns in self.sessions.items():
            store.add_turns(session_id, turns, user_id=self.user_id)


def locomo(data: Path) -> Iterator[History]:
    for sample in json.loads((data / "locomo10.json").read_bytes()):
        talk = sample["conversation"]
        sessions, places = {}, {}
        for name, lines in talk.items():
            if isinstance(lines, list):
                at = _utc(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
                sessions[name] = [_spoken(line, at) for line in lines]
                places |= {line["dia_id"]: (name, index) for index, line in enumerate(lines)}
        now = _last_time(sessions) + timedelta(days=1)
        questions = []
        for qa in sample["qa"]:
            # A few labels are misspelt, or several in one string.
            found = re.findall(r"D:?(\d+):(\d+)", " ".join(qa["evidence"]))
            labels = [f"D{int(session)}:{int(line)}" for session, line in found]
            if qa["evidence"]:
                holders = {f"session_{int(session)}" for session, _ in found}
                turns = {places[label] for label in labels if label in places}
                questions.append(Question(qa["question"], now, holders, turns))
        yield History(sample["sample_id"], sessions, questions)


def longmemeval(data: Path) -> Iterator[History]:
    spelling = "%Y/%m/%d (%a) %H:%M"
    with lzma.open(data / "longmemeval_s_dev.json.xz") as file:
        samples = json.load(file)
    for sample in samples:
        if sample["question_id"].endswith("_abs"):
            continue
        sessions, holders, turns = {}, set(), set()
        haystack = (sample[f"haystack_{part}"] for part in ("session_ids", "dates", "sessions"))
        for index, (label, date, lines) in enumerate(zip(*haystack, strict=True)):
            at = _utc(date, spelling)
            sessions[f"s{index}"] = [
                {"role": line["role"], "content": line["content"], "timestamp": at}
                for line in lines
            ]
            if label in sample["answer_session_ids"]:
                holders.add(f"s{index}")
                turns |= {
                    (f"s{index}", i) for i, line in enumerate(lines) if line.get("has_answer")
                }
        now = _utc(sample["question_date"], spelling)
        yield History(
            sample["question_id"], sessions, [Question(sample["question"], now, holders, turns)]
        )


def temporal(data: Path) -> Iterator[History]:
    folder = data / "temporal"
    for file in sorted((folder / "ConversationData").glob("*.json")):
        sessions, places = {}, {}
        for name, lines in json.loads(file.read_bytes()).items():
            if isinstance(lines, list):
                spelling = "%I:%M:%S %p on %A %d %B, %Y"
                sessions[name] = [
                    _spoken(line, _utc(line["date_time"], spelling)) for line in lines
                ]
                places |= {int(line["response_number"]): (name, i) for i, line in enumerate(lines)}
        now = _last_time(sessions) + timedelta(minutes=50)
        questions = [
            Question(text, now, set(), {places[n] for n in group["relevant_docs"]}, kind)
            for path in sorted((folder / "TestData" / "time_qs").glob("test_*.json"))
            for kind in [path.stem.removeprefix("test_")]
            for group in json.loads(path.read_bytes()).get(f"file_{file.stem}", [])
            for text in group["questions"]
        ]
        yield History(file.stem, sessions, questions)


def answers(data: Path) -> Iterator[History]:
    folder = data / "answers"
    at, now = datetime(2025, 12, 1, tzinfo=UTC), datetime(2026, 3, 1, tzinfo=UTC)
    sessions = {
        chat["id"]: [line | {"timestamp": at} for line in chat["messages"]]
        for chat in _json_lines(folder / "chats.jsonl")
    }
    questions = [
        Question(q["question"], now, {q["session_id"]}, set(), q["kind"], tuple(q["answers"]))
        for q in _json_lines(folder / "questions.jsonl")
    ]
    yield History("answers", sessions, questions, folder / "agent-logs.tar.xz")


def beam(data: Path) -> Iterator[History]:
    for chat in _json_lines(data / "beam_dev.jsonl.xz"):
        sessions, places = {}, {}
        for number, session in enumerate(chat["sessions"]):
            name, at = f"s{number}", _utc(session["date"], "%B-%d-%Y")
            sessions[name] = [
                {"role": line["role"], "content": line["content"], "timestamp": at}
                for line in session["messages"]
            ]
            places |= {line["id"]: (name, i) for i, line in enumerate(session["messages"])}
        now = _last_time(sessions) + timedelta(days=1)
        questions = [
            Question(q["question"], now, {name for name, _ in turns}, turns, q["kind"])
            for q in chat["questions"]
            if (turns := {places[each] for each in q["evidence"] if each in places})
        ]
        yield History(f"beam-{chat['chat']}", sessions, questions)


def scale_sessions(data: Path) -> Iterator[tuple[str, list[Turn]]]:
    for part in sorted((data / "scale").glob("part-*.jsonl.xz")):
        for session in _json_lines(part):
            yield session["id"], session["messages"]


def scale_queries(data: Path) -> list[str]:
    return (data / "scale" / "queries.txt").read_text(encoding="utf-8").splitlines()


def _json_lines(path: Path) -> Iterator[Any]:
    with lzma.open(path) if path.suffix == ".xz" else path.open("rb") as file:
        yield from map(json.loads, file)


def _spoken(line: dict[str, Any], at: datetime) -> Turn:
    content = " ".join(filter(None, [line["text"], line.get("blip_caption")]))
    return {"role": "user", "name": line["speaker"], "content": content, "timestamp": at}


def _utc(text: str, spelling: str) -> datetime:
    return datetime.strptime(text, spelling).replace(tzinfo=UTC)


def _last_time(sessions: dict[str, list[Turn]]) -> datetime:
    latest: datetime = max(turn["timestamp"] for turns in sessions.values() for turn in turns)
    return latest
