"""`episode-store sql` with no statement."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from apsw.shell import Shell
from click.testing import CliRunner

from episodestore.cli import main
from episodestore.cli.sql_shell import COMMANDS
from support import BAKING, chat

EVERY_COMMAND = {name[8:] for name in dir(Shell) if name.startswith("command_")}


@pytest.fixture
def shell(store, db_path):
    store.add_turns("s", chat(*BAKING))
    return lambda script, *flags: CliRunner().invoke(
        main, ["sql", "--db", str(db_path), *flags], input=script
    )


def test_a_script_searches_and_stops_at_its_first_error(shell):
    done = shell("SELECT snippet\nFROM search('sourdough');\n", "--json")
    assert done.exit_code == 0 and "sourdough" in json.loads(done.stdout)[0]["snippet"]
    done = shell("SELECT 1 AS n;\nSELECT * FROM search('a', '');\nSELECT 2;\n")
    assert (done.exit_code, done.stdout) == (1, "n\n1\n") and "user_id" in done.stderr


def test_neither_sql_nor_a_dot_command_writes(shell, store):
    statements = [
        "DELETE FROM stored_turns;",
        "PRAGMA user_version = 9;",
        "ATTACH 'other.db' AS other;",
        "VACUUM INTO 'other.db';",
    ]
    for statement in statements:
        assert shell(statement).exit_code == 1, statement
    withheld = EVERY_COMMAND - COMMANDS
    assert withheld >= {"open", "restore", "import", "output", "backup", "read", "py", "shell"}
    done = shell("\n".join([".bail off", *(f".{name} other.db" for name in withheld)]))
    assert done.stderr.count("only reads") == len(withheld)
    assert store.stats().turns == 4 and not list(Path().iterdir())


def test_help_lists_what_is_offered(shell):
    listed = set(re.findall(r"^\.(\w+)", shell(".help").output, re.M))
    assert {"tables", "mode"} <= listed <= COMMANDS <= EVERY_COMMAND


@pytest.mark.parametrize("mode", ["box", "column", "csv", "insert", "json", "line", "list"])
def test_text_cannot_steer_the_terminal(shell, mode):
    text = "'before' || char(27, 155, 8238) || 'end'"
    done = shell(f".mode {mode}\nSELECT {text} AS t;\nSELECT json_extract('1', {text});")
    for printed in (done.stdout, done.stderr):
        assert "before" in printed and not set(printed) & set("\x1b\x9b\u202e")


def test_csv_holds_no_formula(shell):
    assert shell(".mode csv\nSELECT '=1+1' AS a, -1 AS b;").stdout == "a,b\n'=1+1,-1\n"


def test_at_a_terminal_it_prompts_outlives_an_error_and_keeps_no_history(store, cli, home):
    ours, theirs = pty.openpty()
    process = cli.start("sql", stdin=theirs, stdout=theirs, stderr=subprocess.STDOUT)
    os.close(theirs)

    def answer_to(line):
        os.write(ours, line.encode())
        printed = b""
        while not printed.endswith(b"sqlite> "):
            printed += os.read(ours, 4096)
        return printed.decode()

    assert "Read-only" in answer_to("")
    assert "syntax error" in answer_to("SELEC 1;\n")
    assert "42" in answer_to("SELECT 6 * 7;\n")
    os.write(ours, b".quit\n")
    assert process.wait(60) == 0
    os.close(ours)
    assert not list(home.glob("*history*"))
