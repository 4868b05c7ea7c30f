"""Set the daemon up under the user's own systemd or launchd."""

import os
import plistlib
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from string import Template

import platformdirs

from episodestore.errors import EpisodeStoreError

UNITS = Path(__file__).parent / "units"


class Manager(ABC):
    unit_path: Path

    @abstractmethod
    def render(self, command: Sequence[str], environment: Mapping[str, str]) -> str: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    def install(self, unit: str) -> None:
        self.unit_path.parent.mkdir(parents=True, exist_ok=True)
        self.unit_path.write_text(unit, encoding="utf-8")
        try:
            self.start()
        except EpisodeStoreError as error:
            raise EpisodeStoreError(f"wrote {self.unit_path}, but {error}") from error

    def remove(self) -> bool:
        if not self.unit_path.exists():
            return False
        with suppress(EpisodeStoreError):  # it may never have started
            self.stop()
        self.unit_path.unlink()
        return True


class Systemd(Manager):
    NAME = "episodestore.service"

    def __init__(self) -> None:
        self.unit_path = platformdirs.user_config_path() / "systemd" / "user" / self.NAME

    def render(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        words = [_quoted(command[0]), *(_quoted(word).replace("$", "$$") for word in command[1:])]
        lines = [f"Environment={_quoted(f'{name}={text}')}" for name, text in environment.items()]
        template = Template((UNITS / self.NAME).read_text(encoding="utf-8"))
        return template.substitute(command=" ".join(words), environment="\n".join(lines))

    def start(self) -> None:
        _call("systemctl", "--user", "daemon-reload")
        _call("systemctl", "--user", "enable", self.NAME)
        _call("systemctl", "--user", "restart", self.NAME)

    def stop(self) -> None:
        _call("systemctl", "--user", "disable", "--now", self.NAME)


class Launchd(Manager):
    NAME = "io.episodestore.watch.plist"

    def __init__(self) -> None:
        self.unit_path = Path.home() / "Library" / "LaunchAgents" / self.NAME

    def render(self, command: Sequence[str], environment: Mapping[str, str]) -> str:
        unit = plistlib.loads((UNITS / self.NAME).read_bytes())
        unit["ProgramArguments"] = list(command)
        unit["EnvironmentVariables"] = dict(environment)
        unit["StandardErrorPath"] = str(Path.home() / "Library" / "Logs" / "episodestore.log")
        return plistlib.dumps(unit).decode()

    def start(self) -> None:
        with suppress(EpisodeStoreError):  # an earlier install may be loaded
            self.stop()
        _call("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.unit_path))

    def stop(self) -> None:
        _call("launchctl", "bootout", f"gui/{os.getuid()}", str(self.unit_path))


def manager() -> Manager:
    managers = {"linux": Systemd, "darwin": Launchd}
    if sys.platform not in managers:
        raise EpisodeStoreError("services need systemd or launchd; here, run `episode-store watch`")
    return managers[sys.platform]()


def _quoted(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("\n", "\\n"), ("%", "%%")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def _call(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except FileNotFoundError:
        raise EpisodeStoreError(f"there is no {command[0]} to start it") from None
    except subprocess.CalledProcessError as error:
        raise EpisodeStoreError(f"`{' '.join(command)}` failed: {error.stderr.strip()}") from None
