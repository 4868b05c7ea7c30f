from datetime import datetime
from typing import Any

import click

from episodestore.basics.times import minute
from episodestore.cli.options import Target, json_option, store_options
from episodestore.cli.output import counted, echo_fields, echo_json, one_line
from episodestore.config.loading import config_files
from episodestore.features.inspecting import import_status
from episodestore.features.rereading import outdated_files
from episodestore_daemon.claims import running_daemons
from episodestore_daemon.folders import choose_folders, due_sources

MOST_FILES_SHOWN = 10


@click.command()
@json_option
@store_options
def status(target: Target, as_json: bool) -> None:
    """Say which file and folders are in use, and how the daemon is doing."""
    core = target.core
    daemons = running_daemons(core)
    folders = [folder for folder, _ in daemons] or choose_folders(target.settings)
    state: dict[str, Any] = {
        "file": str(target.settings.store.path),
        "config": [str(path) for path in config_files(target.config)],
        "folders": [str(folder.path) for folder in folders],
        "running": bool(daemons),
        "pids": sorted({pid for _, pid in daemons}),
        **vars(import_status(core)),
        "waiting_files": sum(1 for _ in due_sources(core, folders)),
        "outdated_files": [file.name for file in outdated_files(core, None)],
    }
    if as_json:
        echo_json(state)
    else:
        echo_fields(_in_words(state, target))


def _in_words(state: dict[str, Any], target: Target) -> dict[str, object]:
    last = state["last_ingest"]
    pids = ", ".join(map(str, state["pids"]))
    failures = [one_line(f"{row['path']}: {row['error']}") for row in state["failures"]]
    fields: dict[str, object] = {
        "File": state["file"],
        "Settings": "\n".join(state["config"]) or "the defaults",
        "Folders": "\n".join(state["folders"]) or "none",
        "Daemon": f"running (pid {pids})" if state["running"] else "not running",
        "Last ingest": minute(datetime.fromisoformat(last), target.settings.store.zone)
        if last
        else "never",
        "Backlog": f"{counted(state['waiting_files'], 'file')} to read, "
        f"{counted(state['waiting_turns'], 'turn')} to embed",
        "Failures": _first_few(failures) or "none",
    }
    if outdated := [one_line(path) for path in state["outdated_files"]]:
        advice = f"`episode-store reread` would read {counted(len(outdated), 'file')} better:"
        fields["Outdated"] = f"{advice}\n{_first_few(outdated)}"
    return fields


def _first_few(lines: list[str]) -> str:
    more = lines[MOST_FILES_SHOWN:]
    rest = [f"and {len(more)} more: see `episode-store files`"] if more else []
    return "\n".join(lines[:MOST_FILES_SHOWN] + rest)
