"""Whatever befalls the sources, in any order, the store holds each turn once, or never again.

The model knows every message by a serial number, which no file shows. It expects the store to hold
one turn for each message that an import has seen, less those that were forgotten.
"""

import csv
import io
import json
import os
import random
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

STEPS = 40
SEEDS = int(os.environ.get("IDENTITY_SEEDS", "2"))
WORDS = "kelp rye tram oven graph harbour driver ticket spring flour node hotel".split()  # noqa: SIM905
STOCK_REPLIES = ("ok", "thanks", "yes")


@dataclass(frozen=True)
class Said:
    serial: int
    speaker: int
    text: str
    at: datetime


@dataclass
class Source:
    name: str
    session: str
    messages: list[Said]
    names: list[str] = field(default_factory=lambda: ["Ann", "Bob"])


def turn(source, said, dated=True):
    fields = {"role": "user", "name": source.names[said.speaker], "content": said.text}
    return fields | ({"timestamp": said.at.isoformat()} if dated else {})


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(source):
    table = csv.writer(text := io.StringIO())
    table.writerow(["session_id", "speaker", "time", "text"])
    for said in source.messages:
        table.writerow([source.session, source.names[said.speaker], f"{said.at:%F %T}", said.text])
    return text.getvalue()


def as_agent_log(source):
    return as_lines(
        {
            "type": "user",
            "uuid": f"{said.serial:032}",
            "sessionId": source.session.encode().hex().ljust(32, "0"),
            "timestamp": said.at.isoformat(),
            "cwd": "/shop",
            "message": {"role": "user", "content": said.text},
        }
        for said in source.messages
    )


FORMATS = {
    "text.txt": lambda s: "".join(f"{s.names[m.speaker]}: {m.text}\n" for m in s.messages),
    "undated.json": lambda s: json.dumps([turn(s, m, dated=False) for m in s.messages]),
    "undated.jsonl": lambda s: as_lines(turn(s, m, dated=False) for m in s.messages),
    "undated-ids.json": lambda s: json.dumps(
        [turn(s, m, dated=False) | {"id": m.at.isoformat()} for m in s.messages]
    ),
    "dated.json": lambda s: json.dumps([turn(s, m) for m in s.messages]),
    "sessions.jsonl": lambda s: as_lines(
        turn(s, m) | {"session_id": s.session} for m in s.messages
    ),
    "table.csv": as_csv,
    "whatsapp.txt": lambda s: "".join(
        f"{m.at:%d.%m.%Y, %H:%M} - {s.names[m.speaker]}: {m.text}\n" for m in s.messages
    ),
    "agent.jsonl": as_agent_log,
}


class World:
    def __init__(self, store, folder, format, seed):
        self.store, self.folder, self.format = store, folder, format
        self.chance = random.Random(f"{format} {seed}")
        self.is_dated = not format.startswith(("text", "undated"))
        self.serials, self.sources = count(1), []
        self.seen = {}  # by serial: the message, and the name of its conversation
        self.forgotten = set()
        self.history = []

    def say(self, speaker, text=None):
        serial = next(self.serials)
        text = text or f"n{serial}x " + " ".join(
            self.chance.sample(WORDS, self.chance.randint(2, 6))
        )
        at = datetime(2024, 3, 13, tzinfo=UTC) + timedelta(minutes=15 * serial)
        return Said(serial, speaker, text, at)

    def talk(self, length):
        """Every third turn may be a stock reply, so words recur within and across chats."""
        stock = [self.chance.choice([None, *STOCK_REPLIES]) for _ in range(length)]
        return [self.say(n % 2, stock[n] if n % 3 == 1 else None) for n in range(length)]

    def fresh_name(self):
        return f"s{next(self.serials)}"

    def read(self, source, messages=None):
        path = self.folder / f"{source.name}-{self.format}"
        shown = replace(source, messages=messages or source.messages)
        path.write_text(FORMATS[self.format](shown))
        os.utime(path, (self.chance.uniform(1e9, 1.7e9),) * 2)
        assert self.store.ingest(path).errors == []
        for said in shown.messages:
            known, owner = self.seen.get(said.serial, (said, source.session))
            self.seen[said.serial] = (max(known, said, key=lambda m: len(m.text)), owner)

    def begin(self, _):
        opening = [self.say(0, "hi there"), self.say(1, "How can I help?")]
        self.sources.append(Source(name := self.fresh_name(), name, opening + self.talk(10)))
        self.read(self.sources[-1])

    def grow(self, source):
        source.messages += self.talk(self.chance.randint(1, 6))
        self.read(source)

    def finish_the_last_message(self, source):
        last = source.messages[-1]
        if last.text not in STOCK_REPLIES:
            source.messages[-1] = replace(last, text=f"{last.text} and more")
        self.read(source)

    def lose_the_start(self, source):
        del source.messages[: self.chance.randint(0, len(source.messages) - 10)]
        self.grow(source)

    def edit(self, source):
        """An edit of a forgotten turn stays forgotten."""
        place = self.chance.randrange(2, len(source.messages) - 2)
        old = source.messages[place]
        if old.text.startswith("n") and not self.format.startswith("agent"):
            new = replace(
                old, serial=next(self.serials), text=old.text[:-1] + chr(0x100 + len(self.history))
            )
            source.messages[place] = new
            if old.serial in self.forgotten:
                self.forgotten.add(new.serial)
        self.read(source)

    def rename_the_file(self, source):
        source.name = self.fresh_name()
        self.read(source)

    def rename_a_speaker(self, source):
        source.names[self.chance.randrange(2)] += self.chance.choice("aeiou")
        self.read(source)

    def offer_an_older_copy(self, source):
        self.read(replace(source, name=self.fresh_name()), source.messages[:-2])

    def fork(self, source):
        """Where messages have no ids it is kept whole, less what was forgotten of its start."""
        if self.format.startswith("agent"):
            messages = source.messages + self.talk(3)
        else:
            gone = {(m.at, m.text) for m, _ in map(self.seen.get, self.forgotten)}
            copies = [replace(said, serial=next(self.serials)) for said in source.messages[:6]]
            repeated = {said.serial for said in copies if (said.at, said.text) in gone}
            own = [said for said in source.messages[:6] if said.serial in self.forgotten]
            if len(repeated) != len(own) and not self.is_dated:
                return  # it may share too little with that third conversation to tell
            self.forgotten |= repeated
            messages = copies + self.talk(10)
        self.sources.append(Source(name := self.fresh_name(), name, messages))
        self.read(self.sources[-1])

    def export_and_import(self, _):
        format = self.chance.choice(["json", "jsonl", "csv"])
        path = self.folder / f"{self.fresh_name()}.{format}"
        path.write_text(self.store.export(format=format))
        self.store.ingest(path)

    def forget(self, source):
        serials = {serial for serial, (_, owner) in self.seen.items() if owner == source.session}
        holders = Counter(said.text[:-1] for said, _ in self.seen.values())
        texts = [self.seen[serial][0].text for serial in serials - self.forgotten]
        if own := [text for text in texts if text.startswith("n") and holders[text[:-1]] == 1]:
            (row,) = self.store.sql("SELECT session_id FROM turns WHERE content = ?", own[:1])
            self.store.forget(user_id="default", session_id=row["session_id"])
            self.forgotten |= serials

    def forget_the_past(self, source):
        if self.is_dated:
            end = self.chance.choice(source.messages).at
            self.store.forget(user_id="default", before=end)
            self.forgotten |= {serial for serial, (m, _) in self.seen.items() if m.at < end}

    def step(self):
        actions = [
            *(self.begin, self.grow, self.finish_the_last_message, self.lose_the_start, self.edit),
            *(self.rename_the_file, self.rename_a_speaker, self.offer_an_older_copy, self.fork),
            *(self.export_and_import, self.forget, self.forget_the_past, self.edit),
        ]
        action = self.chance.choice(actions) if self.sources else self.begin
        source = self.chance.choice(self.sources or [None])
        self.history.append(f"{action.__name__} {source and source.session}")
        action(source)

    def check(self):
        held = Counter(row["content"] for row in self.store.sql("SELECT content FROM turns"))
        due = Counter(
            m.text for serial, (m, _) in self.seen.items() if serial not in self.forgotten
        )
        if held != due:
            pytest.fail(f"lost {due - held}; doubled or revived {held - due}; {self.history}")


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("format", FORMATS)
def test_no_turn_is_lost_doubled_or_revived(open_store, tmp_path, format, seed):
    world = World(open_store(embedding={"model": "/no/such/model"}), tmp_path, format, seed)
    for _ in range(STEPS):
        world.step()
        world.check()
