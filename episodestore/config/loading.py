"""Gather the settings from files, the environment and the caller, and check each one."""

import logging
import os
from collections.abc import Iterator, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

import platformdirs

from episodestore.config.settings import APP_NAME, Folder, Settings
from episodestore.config.working_folder import effects, listed, overruled, within_bounds
from episodestore.errors import InvalidInputError, unknown_name

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Config = PathLike | Mapping[str, Any] | None

FILE_NAME = "episodes.toml"
SECTIONS: dict[str, Any] = {section.name: section.type for section in fields(Settings)}
FIELDS: dict[str, Field[Any]] = {
    f"{section}.{setting.name}": setting
    for section, kind in SECTIONS.items()
    for setting in fields(kind)
}
VARIABLES = {f"EPISODES_{name.replace('.', '_').upper()}": name for name in FIELDS}
VARIABLES["EPISODES_DB"] = "store.path"
FLAG_WORDS = dict.fromkeys(["true", "yes", "on", "1"], True)
FLAG_WORDS |= dict.fromkeys(["false", "no", "off", "0"], False)


class Given(NamedTuple):
    """One setting as somebody gave it."""

    name: str
    value: Any
    source: str
    folder: Path  # what a relative path is relative to


def full_path(path: PathLike, folder: Path) -> Path:
    # pathlib's own raises on a name such as "~$notes.docx".
    return Path(os.path.normpath(folder / os.path.expanduser(path)))  # noqa: PTH111


def user_config_path() -> Path:
    return platformdirs.user_config_path(APP_NAME) / FILE_NAME


def config_files(config: Config = None, *, working_folder: bool = True) -> list[Path]:
    """The files that are read, the weakest first. One that is named stands alone."""
    if isinstance(config, Mapping):
        return []
    if config is not None and not isinstance(config, str | os.PathLike):
        raise InvalidInputError(f"config must be a path or a mapping, not {config!r:.60}")
    if named := config or os.environ.get("EPISODES_CONFIG"):
        return [full_path(named, Path.cwd())]
    usual = [user_config_path(), *([Path.cwd() / FILE_NAME] if working_folder else [])]
    return [path for path in dict.fromkeys(usual) if path.is_file()]


def gives_settings(file: Path) -> bool:
    return any(_from_file(file))


def trust_matters(config: Config, path: PathLike | None, settings: Settings) -> bool:
    """Whether naming the working folder's file would let in something that `settings` kept out."""
    return _gather(config_files(config), config, path) != settings


def load_settings(
    config: Config = None, path: PathLike | None = None, *, working_folder: bool = True
) -> Settings:
    files = config_files(config, working_folder=working_folder)
    own_files = config_files(config, working_folder=False)
    own = _gather(own_files, config, path)
    if files == own_files:
        return _consistent(own)
    wished = _gather(files, config, path)
    personal_store = _settings_of([each for file in own_files for each in _from_file(file)]).store
    allowed = within_bounds(wished, own, personal_store.path)
    if names := overruled(wished, allowed):
        advice = "a working folder may not set that, unless you name its file with --config"
        log.warning("Ignoring %s in %s: %s", listed(names), files[-1], advice)
    if done := list(effects(allowed, own)):
        log.info("%s %s.", files[-1], listed(done))
    return _consistent(allowed)


def _gather(files: list[Path], config: Config, path: PathLike | None) -> Settings:
    given = [setting for file in files for setting in _from_file(file)]
    given += _from_environment()
    if isinstance(config, Mapping):
        given += _from_mapping(config, "config", Path.cwd())
    if path is not None:
        given.append(Given("store.path", path, "the store's path", Path.cwd()))
    return _settings_of(given)


def _settings_of(given: list[Given]) -> Settings:
    values: dict[str, dict[str, Any]] = {section: {} for section in SECTIONS}
    for setting in given:
        section, key = setting.name.split(".")
        values[section][key] = _checked(setting)
    return Settings(**{name: SECTIONS[name](**keys) for name, keys in values.items()})


def _from_file(file: Path) -> Iterator[Given]:
    import tomli

    try:
        tables = tomli.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInputError(f"cannot read {file}: {error.strerror}") from error
    except ValueError as error:
        raise InvalidInputError(f"{file} is not valid TOML in UTF-8: {error}") from error
    return _from_mapping(tables, str(file), file.parent)


def _from_mapping(tables: Mapping[str, Any], source: str, folder: Path) -> Iterator[Given]:
    for section, keys in tables.items():
        if not isinstance(keys, Mapping):
            raise unknown_name(f"setting in {source}:", section, FIELDS)
        if section not in SECTIONS:
            raise unknown_name(f"section in {source}:", section, SECTIONS)
        for key, value in keys.items():
            if (name := f"{section}.{key}") not in FIELDS:
                raise unknown_name(f"setting in {source}:", name, FIELDS)
            yield Given(name, value, source, folder)


def _from_environment() -> Iterator[Given]:
    ours = tuple(f"EPISODES_{section.upper()}_" for section in SECTIONS)
    for variable in os.environ:
        if variable.startswith(ours) and variable not in VARIABLES:
            raise unknown_name("variable", variable, VARIABLES)
    for variable, name in VARIABLES.items():
        if text := os.environ.get(variable):
            yield Given(name, _parse_variable(text, _kind(FIELDS[name])), variable, Path.cwd())


def _kind(field: Field[Any]) -> Any:
    """The type of a value that is given: None only ever stands for one that is not."""
    return get_args(field.type)[0] if field.default is None else field.type


def _parse_variable(text: str, kind: Any) -> Any:
    """Text that does not parse stays text, and `_checked` then says what was expected."""
    try:
        if kind is bool:
            return FLAG_WORDS[text.strip().lower()]
        if kind in (int, float):
            return kind(text)
        if get_origin(kind) is tuple:
            import tomli

            return tomli.loads(f"list = {text}")["list"] if text.startswith("[") else [text]
    except (KeyError, ValueError):
        pass
    return text


def _checked(setting: Given) -> Any:
    field = FIELDS[setting.name]
    try:
        value = _converted(setting.value, _kind(field), setting.folder)
        if "least" in field.metadata:
            least, most = field.metadata["least"], field.metadata["most"]
            if not least <= value <= most:
                raise ValueError(f"at most {most}" if value > most else f"at least {least}")
    except ValueError as expected:
        raise InvalidInputError(
            f"{setting.name} ({setting.source}) must be {expected}, not {setting.value!r:.60}"
        ) from None
    if field.metadata.get("model") and value:
        return _model_name_or_folder(value, setting.folder)
    return value


def _converted(value: Any, kind: Any, folder: Path) -> Any:
    """Raises a ValueError that says what was expected."""
    if get_origin(kind) is tuple:
        if not isinstance(value, list | tuple):
            raise ValueError("a list")
        return tuple(_converted(item, get_args(kind)[0], folder) for item in value)
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise ValueError(f"one of {', '.join(get_args(kind))}")
        return value
    if kind is Folder:
        keys = dict(value) if isinstance(value, Mapping) else {"path": value}
        path = _converted(keys.pop("path", None), Path, folder)
        if not keys.keys() <= {"user", "project"}:
            raise ValueError("a list of paths, or of tables with path, user and project")
        return Folder(path, **{key: _converted(text, str, folder) for key, text in keys.items()})
    if kind is Path:
        if not isinstance(value, str | os.PathLike) or str(value) in ("", ":memory:"):
            raise ValueError("a path on disk")
        if "\0" in str(value):
            raise ValueError("a path without a NUL character")
        return full_path(value, folder)
    if kind is str and isinstance(value, Path):
        return str(value)
    if type(value) is not kind and not (kind is float and type(value) is int):
        names = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
        raise ValueError(names[kind])
    return value


def _model_name_or_folder(value: str, folder: Path) -> str:
    path = full_path(value, folder)
    return str(path.resolve()) if path.is_dir() or value.startswith((".", "~")) else value


def _consistent(settings: Settings) -> Settings:
    cuts, search = settings.episodes, settings.search
    for unit in ("turns", "tokens"):
        most, least = getattr(cuts, f"max_{unit}"), getattr(cuts, f"min_{unit}")
        if most and most < least:
            raise InvalidInputError(f"episodes.max_{unit} ({most}) is below min_{unit} ({least})")
    if not search.vector_weight and not search.keyword_weight:
        raise InvalidInputError("search.vector_weight and search.keyword_weight cannot both be 0")
    if not settings.store.default_user:
        raise InvalidInputError("store.default_user cannot be empty")
    try:
        _ = settings.store.timezone and settings.store.zone
    except (KeyError, ValueError, OSError):
        raise InvalidInputError(
            f"store.timezone must be a zone such as Europe/Berlin, not {settings.store.timezone!r}"
        ) from None
    return settings
