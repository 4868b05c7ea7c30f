"""Which project a working folder belongs to: a worktree or a subfolder is its repository's."""

import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

_LONGEST_PATH = 4096
_HOME = re.compile(r"(?i)/(?:mnt/[a-z]/|var/)?(?:(?:users|home)/[^/]+|root)(?=/|$)|~(?=/|$)")
_WORKTREES = re.compile(r"(?i)(?:\.?(.+)[._-]|[._])?(?:worktrees?|wt)|\.trees")
_CHECKOUTS = re.compile(r"trees|checkouts|clones|branches")
# Folders that hold projects, and so are none themselves.
_SHELF = re.compile(
    r"(?i)\..*|src|sources?|code|dev|development|git|github|go|projects?|repos|repositories|work"
    r"|workspaces?|documents|desktop|downloads|dropbox|onedrive|data|local|www|tmp"
)
# Folders that a repository has, and that few repositories are named after.
_PART = re.compile(
    r"src|lib|packages|apps|crates|services|cmd|internal|pkg|tests?|docs|scripts|frontend|backend"
)
_MAIN_REPOSITORY = re.compile(r"([^/]+?)(?:/\.git|/\.bare|\.git)/worktrees/[^/]+/?$")


def project_of(
    working_folder: str | None, repository: str | None = None, *, is_local: bool = True
) -> str | None:
    """`repository` is its name, if the source tells it. The folder need not exist."""
    # The Windows flavour takes both kinds of slash, and transcripts travel between systems.
    path = PureWindowsPath(working_folder or "")
    if not working_folder or not path.name:
        return None
    if len(working_folder) > _LONGEST_PATH:
        return path.name
    if is_local and (found := _on_disk(Path(working_folder))):
        return found
    whole = path.as_posix().removeprefix(path.drive.replace("\\", "/"))
    home = _HOME.match(whole)
    names = [name for name in whole[home.end() if home else 0 :].split("/") if name]
    if repository in names:
        return repository
    owner = _owner_of_worktree(names) or repository or _owner_of_part(names, bool(home))
    return owner or _owner_of_numbered(names) or path.name


def name_in(remote_url: str | None) -> str | None:
    return re.split(r"[/:\\]", (remote_url or "").rstrip("/"))[-1].removesuffix(".git") or None


def _on_disk(folder: Path) -> str | None:
    """Only `.git` is looked at: running git in somebody's repository can run their commands."""
    if not folder.is_absolute() or str(folder).startswith(("\\\\", "//")) or ".." in folder.parts:
        return None  # looking at a share would use the network
    with suppress(OSError, ValueError, RuntimeError):
        for parent in (folder, *folder.parents):
            git = parent / ".git"
            if parent == Path.home():
                break  # a repository there holds dotfiles, and not everything below it
            if git.is_dir():
                return parent.name
            if git.is_file():
                with git.open(encoding="utf-8") as pointer:
                    place = pointer.readline(_LONGEST_PATH).removeprefix("gitdir:").strip()
                main = _MAIN_REPOSITORY.search((parent / place).resolve().as_posix())
                return main[1] if main else parent.name
    return None


def _owner_of_worktree(names: list[str]) -> str | None:
    for place, name in enumerate(names[:-1]):
        before, after = names[:place], names[place + 1 :]
        if before[-1:] == ["conductor"] and name == "workspaces":
            return after[0]
        if not (match := _WORKTREES.fullmatch(name)):
            continue
        if match[1] and not name.startswith("."):
            return match[1]  # shop.worktrees/fix
        if before == [".codex"]:
            return after[:2][-1]  # ~/.codex/worktrees/1a2b/shop
        owners = [each for each in before if not each.startswith(".")]
        if owners and not _SHELF.fullmatch(owners[-1]):
            return owners[-1]  # shop/.worktrees/fix, shop/.claude/worktrees/fix
        return after[0]  # ~/.cursor/worktrees/shop/1a2b
    return None


def _owner_of_numbered(names: list[str]) -> str | None:
    """A folder that has only a small number for a name is one of several checkouts."""
    if len(names) < 2 or not re.fullmatch(r"\d\d?", names[-1]):
        return None
    owner = next((name for name in reversed(names[:-1]) if not _CHECKOUTS.fullmatch(name)), "")
    return owner if owner and not _SHELF.fullmatch(owner) else None


def _owner_of_part(names: list[str], is_in_home: bool) -> str | None:
    # Outside a home, the first folder is the system's, as in /usr/src and /opt/apps.
    for place in range(1 if is_in_home else 2, len(names)):
        if _PART.fullmatch(names[place]) and not _SHELF.fullmatch(names[place - 1]):
            return names[place - 1]
    return None
