import click

from episodestore.basics.times import from_ms, minute
from episodestore.cli.options import Target, json_option, store_options, user_option, yes_option
from episodestore.cli.output import agrees, counted, echo, echo_json, one_line, tell
from episodestore.errors import EpisodeStoreError
from episodestore.features import forgetting

MOST_SESSIONS_SHOWN = 20


@click.command()
@click.option("--episode", metavar="ID", help="Forget this episode.")
@click.option("--session", metavar="ID", help="Forget this session.")
@click.option("--before", metavar="TIME", help="Forget every turn before a date, or a phrase.")
@click.option("--everything", is_flag=True, help="Forget the whole user.")
@yes_option
@user_option
@json_option
@store_options
def forget(
    target: Target,
    episode: str | None,
    session: str | None,
    before: str | None,
    everything: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase conversations for good. It shows what would go, and asks first."""
    if everything + sum(each is not None for each in (episode, session, before)) != 1:
        raise click.UsageError(
            "give exactly one of --episode, --session, --before and --everything, "
            "as in: episode-store forget --before 2024-01-01"
        )
    user_id, core = target.user_id, target.core
    request = forgetting.Request.checked(core, user_id, session, episode, before, everything)
    if not yes:
        _ask(target, request)
    gone = forgetting.carry_out(core, request)
    if as_json:
        echo_json(gone)
    else:
        whole = f"{counted(gone.episodes, 'episode')} and {counted(gone.sessions, 'session')}"
        echo(f"Forgot {counted(gone.turns, 'turn')}, with {whole}.")
    if not gone.erased:
        raise EpisodeStoreError("the erasure is unfinished")


def _ask(target: Target, request: forgetting.Request) -> None:
    losses = forgetting.preview(target.core, request)
    if not losses and not request.everything:
        return
    which = ""
    if request.before_ms is not None:
        which = f" before {minute(from_ms(request.before_ms), target.settings.store.zone)}"
    tell(f"Of user {request.user_id!r}{which}, this would go:")
    for loss in losses[:MOST_SESSIONS_SHOWN]:
        name = one_line(f"{loss.session_id} {loss.title or ''}", 100)
        share = "all" if loss.is_whole else "part"
        tell(f"  {share} of {name} ({counted(len(loss.positions), 'turn')})")
    if more := losses[MOST_SESSIONS_SHOWN:]:
        tell(f"  and turns of {counted(len(more), 'more session')}")
    if request.everything:
        tell("  the user's id, and the list of their files")
    turns = sum(len(loss.positions) for loss in losses)
    if not agrees(f"Forget {counted(turns, 'turn')} for good?"):
        raise EpisodeStoreError("nothing was forgotten; answer y, or pass --yes")
