"""What redaction takes out of everyday chats and agents' logs, for somebody to read and judge."""

import json
import lzma
import re
import tarfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchmarks.common import data_option, report
from episodestore.text.redaction import Redactor
from episodestore.text.redaction.redactor import MARKER

CONTEXT = 50


def chat_texts(data: Path) -> Iterator[str]:
    for part in sorted(data.glob("scale/part-*.jsonl.xz")):
        with lzma.open(part) as lines:
            for line in lines:
                yield from (message["content"] for message in json.loads(line)["messages"])


def log_texts(data: Path) -> Iterator[str]:
    """Every string of every message, with the tools' input and output that an import leaves out."""
    with tarfile.open(data / "answers/agent-logs.tar.xz") as archive:
        for member in archive:
            for line in archive.extractfile(member) or ():
                rest = line.decode().strip()
                while rest:  # some lines hold two records
                    record, end = json.JSONDecoder().raw_decode(rest)
                    yield from strings_in(record.get("message"))
                    rest = rest[end:]


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)


def removals(text: str, redacted: str) -> Iterator[str]:
    """Each piece that went, in its context."""
    kept = MARKER.split(redacted)
    if match := re.fullmatch("(.+?)".join(map(re.escape, kept)), text, re.DOTALL):
        for group in range(1, len(kept)):
            before, after = kept[group - 1][-CONTEXT:], kept[group][:CONTEXT]
            yield f"{before}⟦{match[group][: 2 * CONTEXT]}⟧{after}"


@click.command()
@data_option
@click.option("--payment", is_flag=True, help="Redact card numbers and IBANs too.")
def redaction(data: Path, payment: bool) -> None:
    """List every redaction in the chats and the agents' logs."""
    redactor = Redactor(card_numbers=payment, ibans=payment)
    for name, texts in (("Agents' logs", log_texts(data)), ("Chats", chat_texts(data))):
        found: Counter[str] = Counter()
        count = characters = 0
        seconds = 0.0
        for text in texts:
            began = time.process_time()
            redacted = redactor.redact(text)
            seconds += time.process_time() - began
            count, characters = count + 1, characters + len(text)
            if redacted != text:
                found.update(removals(text, redacted))
        for removal, times in found.items():
            click.echo(f"{times:>4} {removal!r}")
        figures = {"texts": count, "MB": characters / 1e6, "redactions": found.total()}
        report(name, figures | {"MB a CPU second": characters / 1e6 / seconds})
