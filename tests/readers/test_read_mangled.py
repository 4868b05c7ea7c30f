"""Cut and mangled files give a result or a clear error, never a crash or a hang."""

import gzip
import json
import os
import random
import time

import pytest
from reading_kit import as_bytes, read
from reading_samples import LAYOUTS, PACKED, SAMPLES

from episodestore.errors import UnreadableError
from episodestore.readers.failures import UNEXPECTED
from episodestore.readers.interface import PassedOver

FILES = {name: as_bytes(content) for name, content in (SAMPLES | LAYOUTS | PACKED).items()}
FILES["gzip"] = gzip.compress(FILES["codex"], mtime=0)
ODD_VALUES = [None, True, -1, 1e300, "", "\ud800", "0001-01-01", [], [[]], [None], {}, {"a": {}}]
ROUNDS = int(os.environ.get("MANGLING_ROUNDS", "50"))


def check(folder, content):
    try:
        reading = read(folder, content, subagents=True)
    except (UnreadableError, PassedOver) as error:
        reasons = [str(error)]
    else:
        reasons = reading.reasons("failed")
        for conversation in reading.conversations:
            assert conversation.started_at.tzinfo
        for message in reading.messages:
            assert f"{message.content}{message.name}{message.id}".encode()
            assert message.timestamp is None or message.timestamp.tzinfo
    # The catch-all hides a crash from users, but must not hide one from this test.
    assert [r for r in reasons if UNEXPECTED in r or "\n" in r] == [], content


def mangled(data, chance):
    start = chance.randrange(len(data))
    end = start + chance.choice([1, 1, 5, 40])
    fillings = [
        b"",
        chance.randbytes(end - start),
        data[start:end] * 3,
        b"\n",
        b"9" * (end - start),
    ]
    changed = [data[:start] + filling + data[end:] for filling in fillings]
    return chance.choice([data[:start], data[start:], *changed])


def retyped(value, chance):
    """The same JSON with one value, at any depth, swapped for an odd one."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy = value.copy()
    copy[key] = retyped(value[key], chance)
    return copy


@pytest.mark.parametrize("name", FILES)
def test_mangled_bytes(tmp_path, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        check(tmp_path, mangled(FILES[name], chance))


@pytest.mark.parametrize("name", [name for name in SAMPLES if FILES[name][:1] in b"[{"])
def test_fields_of_the_wrong_type(tmp_path, name):
    chance, sample = random.Random(name), SAMPLES[name]
    for _ in range(ROUNDS):
        if isinstance(sample, str):
            records = [json.loads(line) for line in sample.split("\n") if line]
            number = chance.randrange(len(records))
            records[number] = retyped(records[number], chance)
            check(tmp_path, "".join(f"{json.dumps(record)}\n" for record in records))
        else:
            check(tmp_path, json.dumps(retyped(sample, chance), indent=1))


@pytest.mark.parametrize("run", [" ", "\n", "*", "`", "<", "<a ", "(", "1", "a: ", "<bash-stdout>"])
def test_long_runs_of_one_thing_take_no_time(tmp_path, run):
    filler = run * (40_000 // len(run))
    started = time.process_time()
    for name in (
        "text",
        "meeting",
        "whatsapp",
        "subtitles",
        "csv",
        "aider",
        "claude-code",
        "slack",
    ):
        spelled = json.dumps(filler)[1:-1] if FILES[name][:1] in b"[{" else filler
        check(tmp_path, FILES[name].replace(b"Tout", f"a{spelled}b".encode()))
    check(tmp_path, f"{filler}x")
    assert time.process_time() - started < 3
