"""A worktree or a subfolder belongs to its repository."""

import pytest
from reading_kit import jsonl, read
from reading_samples import SESSION, codex, codex_event

from episodestore.readers.projects import project_of


@pytest.mark.parametrize(
    "folder",
    [
        "/Users/ann/work/shop/.worktrees/2",
        "/Users/ann/shop/.claude/worktrees/calm-otter/web",
        "/srv/shop/worktrees/ann/refunds",
        "/home/ann/code/shop.worktrees/refunds",
        "/home/ann/code/shop-worktrees/refunds",
        "/home/ann/worktrees/shop/refunds",
        "/home/ann/.codex/worktrees/1a2b/shop",
        "/home/ann/.cursor/worktrees/shop/1a2b",
        "/home/ann/.claude-worktrees/shop/calm-otter",
        "/Users/ann/conductor/workspaces/shop/oslo",
        "C:\\Users\\Ann\\shop\\.worktrees\\3",
        "/home/ann/code/shop/packages/web/src",
        "/home/ann/shop/backend",
        "/home/ann/src/acme/shop",
        "/home/ann/go/src/github.com/acme/shop",
        "/usr/src/shop",
        "\\\\server\\share\\shop",
    ],
)
def test_a_folder_that_is_not_here_is_judged_by_its_path(folder):
    assert project_of(folder) == "shop"


def test_a_folder_on_this_machine_belongs_to_the_repository_around_it(tmp_path):
    (tmp_path / "shop/.git/worktrees/refunds").mkdir(parents=True)
    (tmp_path / "refunds").mkdir()
    (tmp_path / "refunds/.git").write_text("gitdir: ../shop/.git/worktrees/refunds\n")
    for folder in ("shop", "shop/billing/deleted", "refunds", "refunds/billing"):
        assert project_of(str(tmp_path / folder)) == "shop"


def test_a_repository_of_dotfiles_does_not_take_all_of_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".git").mkdir()
    assert project_of(str(tmp_path / "shop")) == "shop"


@pytest.mark.parametrize("folder", ["/home/ann/shop/billing", "/home/ann/refunds"])
def test_codex_names_the_repository(tmp_path, folder):
    git = {"repository_url": "git@example.com:acme/shop.git"}
    meta = codex("session_meta", id=SESSION, cwd=folder, git=git)
    assert read(tmp_path, jsonl(meta, codex_event("user", "Hi"))).only.project == "shop"
