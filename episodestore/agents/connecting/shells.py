"""Write a command for an agent's shell, so that it succeeds even when the program has gone.

Gemini CLI takes most other exit statuses for "deny", and prompts its model again and again.
"""

import re
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence

Shell = Callable[[Sequence[str], Mapping[str, str]], str]


def posix(words: Sequence[str], environment: Mapping[str, str]) -> str:
    variables = [f"{name}={value}" for name, value in environment.items()]
    return shlex.join(["env", *variables, *words] if variables else words) + " || true"


def powershell(words: Sequence[str], environment: Mapping[str, str]) -> str:
    def literal(text: str) -> str:
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"  # all these end a string

    variables = "".join(f"$env:{name} = {literal(value)}; " for name, value in environment.items())
    line = " ".join(word if re.fullmatch("[A-Za-z-]+", word) else literal(word) for word in words)
    return f"{variables}try {{ & {line} }} catch {{ }}; exit 0"


def cmd(words: Sequence[str], environment: Mapping[str, str]) -> str:
    """Leaves the variables out: cmd has no quoting that is safe for every value."""
    return subprocess.list2cmdline([word.replace("\\", "/") for word in words]) + " & exit 0"
