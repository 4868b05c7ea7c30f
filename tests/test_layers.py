"""What import-linter cannot see: who runs SQL, and who opens a transaction."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "episodestore"
RUNS_SQL = {"execute", "executemany", "executescript", "pragma"}
OPENS_TRANSACTION = {"reading", "reading_as", "writing", "connection"}


def callers(methods, *folders):
    """The files that call a method of one of these names."""
    return {
        path.relative_to(ROOT).as_posix()
        for folder in folders
        for path in folder.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in methods
    }


def test_sql_runs_only_in_storage_and_search_and_on_other_programs_files():
    allowed = callers(RUNS_SQL, PACKAGE / "storage", PACKAGE / "search")
    assert "episodestore/storage/turns.py" in allowed
    reads_other_programs = {"episodestore/readers/databases.py"}
    assert callers(RUNS_SQL, PACKAGE, ROOT / "daemon") == allowed | reads_other_programs


def test_no_command_opens_a_transaction():
    assert "episodestore/ingest/api.py" in callers(OPENS_TRANSACTION, PACKAGE / "ingest")
    assert callers(OPENS_TRANSACTION, PACKAGE / "cli") == set()
