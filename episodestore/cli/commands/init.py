from importlib.resources import files
from pathlib import Path

import click

from episodestore.cli.options import Target, store_options
from episodestore.cli.output import agrees, echo_fields, tell
from episodestore.config.loading import FILE_NAME, config_files, user_config_path
from episodestore.config.settings import Folder
from episodestore.readers.places import agent_folders


@click.command()
@store_options
def init(target: Target) -> None:
    """Make the store, the inbox and a settings file, and fetch the model.

    It offers to watch the agents' folders that it finds. Running it again does no harm.
    """
    config = (config_files(target.config, working_folder=False) or [user_config_path()])[0]
    if not config.exists():
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(_default_config(), encoding="utf-8")
    core, folders = target.core, target.settings.watch.folders
    for folder in folders:
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    agreed = [
        Folder(path)
        for agent, path in agent_folders()
        if not any(path.is_relative_to(folder.path) for folder in folders)
        and agrees(f"Found {agent} transcripts in {path}. Watch them too?")
    ]
    if agreed:
        _write_folders(config, [*folders, *agreed])
    spec = core.model_spec()
    has_model = core.model.load_if_possible(spec)
    echo_fields(
        {
            "File": target.settings.store.path,
            "Settings": config,
            "Folders": "\n".join(str(folder.path) for folder in [*folders, *agreed]),
            "Model": spec.model if has_model else "not loaded yet",
        }
    )
    tell("Next: `episode-store watch`, or `episode-store service install` for every login.")


def _default_config() -> str:
    packaged = files("episodestore") / FILE_NAME
    in_checkout = Path(__file__).parents[3] / FILE_NAME
    return (packaged if packaged.is_file() else in_checkout).read_text(encoding="utf-8")


def _write_folders(config: Path, folders: list[Folder]) -> None:
    import tomlkit

    listed = tomlkit.array().multiline(True)
    for folder in folders:
        table = tomlkit.inline_table()
        table.update({key: str(value) for key, value in vars(folder).items() if value})
        listed.append(table if len(table) > 1 else str(folder.path))
    document = tomlkit.parse(config.read_text(encoding="utf-8-sig"))
    document.setdefault("watch", tomlkit.table())["folders"] = listed
    config.write_text(tomlkit.dumps(document), encoding="utf-8")
