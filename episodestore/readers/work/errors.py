"""Finding, in a command's output, the lines that somebody would paste into a search."""

import re
from collections.abc import Callable

from episodestore.readers.building import TERMINAL_CODE, shortened, without_recalled, without_spans

MOST_LINES = 20
LONGEST_LINE = 400
LONGEST_EXCERPT = 2_500
# Errors stand near the start of an output or near its end.
_SEARCHED_AT_EACH_END = 100_000
_CLOSING_LINES = 3

# How compilers, linters, test runners and shells report, perhaps behind a task runner's label.
_REPORT = re.compile(
    r"""(?mx)^[ \t]{0,12}(?:\[[\w:. -]{1,40}\]\ )?(?:
        (?:---\ )?FAIL(?:ED|URE)?\b | ERROR\b | E\ {3} | [✗✖✕●]\  | not\ ok\ \d
      | (?i:error|fatal|fatal\ error|panic)(?:\[\w+\]|\ [A-Z]+\d+)?: | npm\ (?:ERR!|error)
      | Traceback\ \(most | [\w.]{0,80}(?:Error|Exception)(?:\ \[\w+\])?: | CONFLICT\ \(
      | thread\ '.{1,200}\ panicked | make(?:\[\d+\])?:\ \*\*\* | \d+:\d+\ +error\s
      | (?:vet:\ )?\S{1,300}\.\w{1,6}(?::\d+:\d+:\ (?!warning|note)|[:(][\d,:]+\)?[:\ -]+error\b)
      | .{1,200}:\ (?:command\ not\ found|No\ such\ file\ or\ directory|Permission\ denied)
    )"""
)
_COMPLAINT = re.compile(
    r"(?i)\b(error|fail(ed|ure|s)?|cannot|can't|could not|unable|denied|refused|not found|invalid"
    r"|undefined|(un)?expected|missing|timed out|assert\w*|want|rejected)\b|^\s+\S+\.\w+:\d+: "
)
_ROUTINE = re.compile(
    r"\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|SKIP)|PASS\b|ok\s|\?\s|[✓✔]|\W*$)"
    r"|.{0,60}\b(INFO|DEBUG)\b|.*\bPASSED\b"
)
_HIDES_STATUS = re.compile(r"[|;\n]")
# What these print is a file's text, in which an error is only being talked about.
_SHOWS_TEXT = re.compile(
    r"(?:^|&&|\|\||[;\n(]|\bdo\b|\bxargs\b)[ \t]*(?:cat|bat|head|tail|sed|awk|nl|less"
    r"|[ef]?grep|rg|ag|jq|diff|episode-store|curl|find|Get-Content"
    r"|gh (?:api|issue|pr (?:view|diff))"
    r"|git (?:-C \S+ |--no-pager )*(?:diff|show|log|grep|blame))\b"
)
_WRAPPING = re.compile(r"</?(?:tool_use_error|error)>")


def is_hidden_in(output: str, command: str, *, has_status: bool) -> bool:
    """Whether a command failed though no status says so, as behind `| tail` or `|| true`."""
    if not command or _SHOWS_TEXT.search(command):
        return False
    if has_status and not _HIDES_STATUS.search(command):
        return False
    return has_report(output)


def has_report(output: str) -> bool:
    return bool(_REPORT.search(TERMINAL_CODE.sub("", _ends_of(output))))


def telling_lines(output: str, hide_secrets: Callable[[str], str]) -> str:
    """Secrets go first, because a line taken from among its neighbours may not be known for one."""
    text = without_spans(without_recalled(TERMINAL_CODE.sub("", output)), ["system-reminder"])
    text = _ends_of(hide_secrets(_WRAPPING.sub("", text)))
    whole = (shortened(line.rstrip(), LONGEST_LINE) for line in text.splitlines())
    lines = list(dict.fromkeys(line for line in whole if not _ROUTINE.match(line)))
    ranks = _ranks(lines)
    is_short = len(lines) <= MOST_LINES // 2
    chosen, room = [], LONGEST_EXCERPT
    for place in sorted(range(len(lines)), key=lambda place: -ranks[place])[:MOST_LINES]:
        if (ranks[place] or is_short) and len(lines[place]) < room:
            chosen.append(place)
            room -= len(lines[place]) + 1
    return "\n".join(lines[place] for place in sorted(chosen)).strip()


def _ranks(lines: list[str]) -> list[int]:
    reports = [place for place, line in enumerate(lines) if _REPORT.match(line)]
    ranks = [int(bool(_COMPLAINT.search(line))) for line in lines]
    for place in range(len(lines))[-_CLOSING_LINES:]:
        ranks[place] += 1
    for report in reports:
        # The reason for a test's failure stands beside its name.
        for place in range(max(0, report - 2), min(report + 3, len(lines))):
            ranks[place] = 3 if ranks[place] else int(place == report + 1)
    for report in reports:
        ranks[report] = 4
    # The last of many reports is often the sum of them, or the exception that ended the run.
    for report in reports[-_CLOSING_LINES:]:
        ranks[report] = 5
    return ranks


def _ends_of(text: str) -> str:
    if len(text) <= 2 * _SEARCHED_AT_EACH_END:
        return text
    return f"{text[:_SEARCHED_AT_EACH_END]}\n{text[-_SEARCHED_AT_EACH_END:]}"
