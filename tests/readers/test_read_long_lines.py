"""No line of a text makes a pattern take quadratic time."""

import time

import pytest
from reading_kit import read

PLACES = [
    "%s",
    "User: a\nAssistant: b\n%s\n",
    "00:00:00\nAnn: a\nBo: b\n%s\n",
    "Ann  0:03\na\n%s\nBo  0:09\nb\n",
    "09:00:00 From Ann to Everyone:\n%s\n",
    "WEBVTT\n\n00:01.000 --> 00:02.000\n%s\n",
    "[00:00.000 --> 00:01.000] a\n%s\n",
    "[14/03/2025, 09:00:00] Ann: %s\n",
    "_**User**_\n\na\n\n_**Agent**_\n\nTool use: **read**\n%s\n",
    "## Prompt:\na\n## Response:\n%s\n",
    "> a\n\n⏺ %s\n",
    "start\tend\ttext\n1\t900\t%s\n",
]


@pytest.mark.parametrize("run", [" ", "\t", "*", "`", "<", "<v ", "(", "1", "a", "#", "\u200e"])
def test_a_long_run_of_one_thing_in_each_layout(tmp_path, run):
    line = "a" + run * (60_000 // len(run)) + "x:`"
    started = time.process_time()
    for place in PLACES:
        assert read(tmp_path, place % line).messages
    assert time.process_time() - started < 3
