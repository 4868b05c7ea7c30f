"""Write tasks out: as a review in Markdown, or as a brief within a budget."""

import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo

from episodestore.basics.times import day, minute
from episodestore.features.context import BYTES_A_TOKEN
from episodestore.features.quoting import label, quoted
from episodestore.records import Episode, ProjectDigest, Task

MOST_FILES = 4
# The newest tasks of a brief get the most words.
OUTCOME_WIDTHS = (270, 200, 150, 110)
MOST_LEFT_OPEN = 3
CHECKPOINT_SHARE = 0.35
STUB = re.compile(r" Later:.{0,50}…$")  # cut too short to say anything
MARKUP = re.compile(r"[\\<\[*`]")


def review(
    projects: Sequence[ProjectDigest], file: str | None, has_earlier: bool, zone: tzinfo
) -> str:
    days = sorted({day(task.at, zone) for each in projects for task in each.tasks})
    if not days:
        return ""
    period = days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"
    lines = [f"# {f'Changes to {_plain(file)}' if file else 'Digest'}, {period}"]
    for each in projects:
        lines += ["", f"## {_plain(each.project or 'No project')}", ""]
        for task in each.tasks:
            lines += _change(task, zone) if file else _entry(task, zone)
        still_open = [task for task in each.tasks if task.left_open and not file]
        lines += ["", "Left open:", ""] if still_open else []
        lines += [
            f"- {_heading(task, day(task.at, zone))}: {_plain(task.left_open)}"
            for task in still_open
        ]
    lines += ["", "Earlier tasks are left out."] if has_earlier else []
    return "\n".join(lines) + "\n"


def _entry(task: Task, zone: tzinfo) -> Iterator[str]:
    yield f"- {_heading(task, day(task.at, zone))}"
    if told := _result(task):
        yield f"  {_plain(told)}"
    if names := list(dict.fromkeys(path.rpartition("/")[2] for path in task.files)):
        more = f" and {len(names) - MOST_FILES} more" if names[MOST_FILES:] else ""
        yield f"  Changed {_plain(', '.join(names[:MOST_FILES]))}{more}."


def _result(task: Task) -> str:
    """With no outcome the request stands in, and must not pass for something that was done."""
    return task.outcome or (task.request and f"Asked: {task.request}")


def _change(task: Task, zone: tzinfo) -> Iterator[str]:
    yield f"- {_heading(task, minute(task.at, zone))}"
    for name, text in (("Asked", task.request), ("Outcome", task.outcome)):
        if text:
            yield f"  {name}: {_plain(text)}"


def _heading(task: Task, when: str) -> str:
    return f"{when} **{_plain(task.topic)}** ({_plain(task.episode_id)})"


def _plain(text: str) -> str:
    """On one line, and with nothing that a viewer would take for HTML, a link or an image."""
    line = MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return f"\\{line}" if line.startswith(("#", ">", "- ", "+ ", "~~~", "=")) else line


def brief(
    project: str, tasks: Sequence[Task], checkpoint: Episode | None, max_tokens: int, zone: tzinfo
) -> str:
    """The tasks come newest first. Each line is taken if it fits, the most useful first."""
    room = int(max_tokens * BYTES_A_TOKEN)
    done, still_open, recorded = "Last tasks, newest first:", "Left open:", "Latest checkpoint:"
    lines = [(done, _told(task, number, zone)) for number, task in enumerate(tasks)]
    loose = [
        (still_open, f"- {label(task.topic)} (id {task.episode_id}): {label(task.left_open, 160)}")
        for task in tasks
        if task.left_open
    ]
    record = []
    if checkpoint:
        words = label(_note_of(checkpoint), max(20, int(room * CHECKPOINT_SHARE)))
        record = [(recorded, f"- {day(checkpoint.created_at, zone)} (id {checkpoint.id}) {words}")]
    sections: dict[str, list[str]] = {done: [], still_open: [], recorded: []}
    is_full, text = set(), ""
    for heading, line in [
        *lines[:1],
        *record,
        *loose[:1],
        *lines[1:3],
        *loose[1:MOST_LEFT_OPEN],
        *lines[3:],
    ]:
        if heading in is_full:
            continue
        sections[heading].append(line)
        parts = ["\n".join([name, *own]) for name, own in sections.items() if own]
        longer = quoted("\n\n".join([f"Earlier work in project {label(project)}.", *parts]))
        if len(longer.encode()) <= room:
            text = longer
        else:
            sections[heading].pop()
            is_full.add(heading)
    return text


def _told(task: Task, number: int, zone: tzinfo) -> str:
    width = OUTCOME_WIDTHS[min(number, len(OUTCOME_WIDTHS) - 1)]
    words = STUB.sub("", label(_result(task), width))
    return f"- {day(task.at, zone)} {label(task.topic)} (id {task.episode_id}): {words}"


def _note_of(checkpoint: Episode) -> str:
    """A record without what the brief says already. Its note comes first, to outlast a cut."""
    facts, _, note = checkpoint.turns[0].content.partition("\nNote: ")
    kept = [line for line in facts.splitlines() if line.startswith(("Git branch", "Quality"))]
    return " | ".join(filter(None, [note, *kept])) or checkpoint.topic
