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
@click.option("--project", metavar="NAME", help="Forget the sessions of this project.")
@click.option("--before", metavar="TIME", help="Forget every turn before a date, or a phrase.")
@click.option("--everything", is_flag=True, help="Forget the whole user.")
@click.option("--expired", is_flag=True, help="Apply forgetting.keep_days to all users.")
@click.option("--defer", is_flag=True, help="Hide it now, and leave the erasure for later.")
@yes_option
@user_option
@json_option
@store_options
def forget(
    target: Target,
    episode: str | None,
    session: str | None,
    project: str | None,
    before: str | None,
    everything: bool,
    expired: bool,
    defer: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase conversations for good. It shows what would go, and asks first."""
    choices = (session, episode, project, before)
    if everything + expired + sum(each is not None for each in choices) != 1:
        raise click.UsageError(
            "give exactly one of --episode, --session, --project, --before, --everything and "
            "--expired, as in: episode-store forget --before 2024-01-01"
        )
    if expired and target.named_user is not None:
        raise click.UsageError("--expired applies to all users; for one user, give --before")
    if expired:
        request = forgetting.expired(target.core)
    else:
        request = forgetting.Request.checked(target.core, target.user_id, *choices, everything)
    if not yes:
        request = _agreed(target, request)
    gone = forgetting.carry_out(target.core, request, erase_now=not defer)
    if as_json:
        echo_json(gone)
    else:
        whole = f"{counted(gone.episodes, 'episode')} and {counted(gone.sessions, 'session')}"
        echo(f"Forgot {counted(gone.turns, 'turn')}, with {whole}.")
    if defer and not gone.erased:
        tell("Their bytes stay in the file until `episode-store erase` or the daemon erases them.")
    elif not gone.erased:
        raise EpisodeStoreError("the erasure is unfinished")


def _agreed(target: Target, request: forgetting.Request) -> forgetting.Request:
    request, losses = forgetting.preview(target.core, request)
    if not losses and not request.everything:
        return request
    which = ""
    if request.before_ms is not None:
        which = f" before {minute(from_ms(request.before_ms), target.settings.store.zone)}"
    whose = "all users" if request.user_id is None else f"user {request.user_id!r}"
    tell(f"Of {whose}{which}, this would go:")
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
    return request
