import math
import shutil
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path

import click

from episodestore.basics.times import day, minute
from episodestore.cli.options import Target, json_option, period_options, store_options, user_option
from episodestore.cli.output import counted, echo_json, one_line, tell, write_file
from episodestore.features.exporting import Choice
from episodestore.features.timeline import read_timeline
from episodestore.features.timeline.outline import EpisodeOutline, SessionOutline

SESSIONS_ON_A_SCREEN = 20
LEVELS = "·▁▂▃▄▅▆▇█"
BAR_WIDTH = 8
# A mood shows by its sign as well as by its colour.
MOODS = {"positive": ("+", "green"), "neutral": (" ", "blue"), "negative": ("-", "red")}


@click.command()
@click.argument("session", required=False)
@click.option("--project", help="Only this project's sessions.")
@period_options
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    help=f"Only the newest sessions; 0 is all. The terminal shows {SESSIONS_ON_A_SCREEN} "
    "unless a period is given.",
)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write one self-contained page to this file.",
)
@click.option("--no-turns", is_flag=True, help="Leave the turns and images out of the page.")
@user_option
@json_option
@store_options
def timeline(
    target: Target,
    session: str | None,
    project: str | None,
    since: str | None,
    until: str | None,
    limit: int | None,
    html: Path | None,
    no_turns: bool,
    as_json: bool,
) -> None:
    """Draw sessions and their episodes over time."""
    if html and as_json:
        raise click.UsageError("give either --html or --json")
    if limit is None and not (html or as_json or since or until):
        limit = SESSIONS_ON_A_SCREEN
    user_id, store = target.user_id, target.settings.store
    session = target.whole_session_id(session)
    choice = Choice.checked(target.settings, session, project, since, until)
    save = (lambda page: write_file(html, page, store.path)) if html else None
    outline = read_timeline(
        target.core, user_id, choice, limit, save_page=save, with_turns=not no_turns
    )
    if html:
        tell(f"Wrote {html}, with {counted(len(outline.places), 'episode')}")
    if as_json:
        echo_json(outline.sessions)
    elif outline.sessions and not html:
        lines = _draw(outline.sessions, store.zone, shutil.get_terminal_size().columns)
        click.echo("\n".join(lines), nl=False)
    if outline.sessions_left_out:
        tell(
            f"{counted(outline.sessions_left_out, 'older session')} left out: --limit 0 shows all."
        )
    if not outline.sessions:
        tell("No episode passes these filters." if target.store.get_recent(1) else target.emptiness)


def _draw(sessions: Sequence[SessionOutline], zone: tzinfo, width: int) -> Iterator[str]:
    """Styled lines, in which users' text is already made harmless."""
    episodes = [episode for session in sessions for episode in session.episodes]
    if len(sessions) > 1:
        yield _activity(episodes, zone, width)
        yield ""
    longest = max(episode.turn_count for episode in episodes)
    for session in sessions:
        yield from _session(session, longest, zone, width)


def _activity(episodes: Sequence[EpisodeOutline], zone: tzinfo, width: int) -> str:
    times = [episode.first_at for episode in episodes]
    first, last = min(times), max(times)
    counts = [0] * max(8, min(60, width - 22))
    for time in times:
        share = (time - first) / (last - first) if last > first else 0
        counts[round(share * (len(counts) - 1))] += 1
    spark = "".join(LEVELS[math.ceil(8 * count / max(counts))] for count in counts)
    return f"{day(first, zone)} {click.style(spark, fg='blue')} {day(last, zone)}"


def _session(session: SessionOutline, longest: int, zone: tzinfo, width: int) -> Iterator[str]:
    date = day(session.first_at, zone)
    title = one_line(session.title or session.id, max(20, width - 14))
    yield f"● {date}  {click.style(title, bold=True)}"
    facts = [session.title and session.id, session.project]
    facts.append(counted(len(session.episodes), "episode"))
    yield "│ " + click.style(one_line(" · ".join(filter(None, facts))), dim=True)
    for episode in session.episodes:
        its_date, time = minute(episode.first_at, zone).split()
        if its_date != date:
            date = its_date
            yield f"│ {date}"
        branch = "└" if episode is session.episodes[-1] else "├"
        sign, colour = MOODS[episode.sentiment]
        bar = ("━" * math.ceil(BAR_WIDTH * episode.turn_count / longest)).ljust(BAR_WIDTH)
        start = click.style(one_line(episode.id[:8]), dim=True)
        topic = one_line(episode.topic, max(20, width - 29))
        yield f"{branch} {time} {start} {click.style(f'{bar} {sign}', fg=colour)} {topic}"
    yield ""
