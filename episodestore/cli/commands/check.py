import click

from episodestore.cli.options import Target, json_option, store_options
from episodestore.cli.output import counted, echo, echo_json, one_line, tell
from episodestore.cli.progress import finish_with_progress
from episodestore.errors import EpisodeStoreError
from episodestore.features.maintenance import checking, repairing


@click.command()
@click.option("--repair", is_flag=True, help="First rebuild all that is derived from the turns.")
@json_option
@store_options
def check(target: Target, repair: bool, as_json: bool) -> None:
    """Verify the file, its indexes, the model and the folders."""
    if repair and target.settings.store.path.exists():
        repairing.repair(target.core)
        finish_with_progress(target.core)
        tell("Rebuilt the indexes and the descriptions.")
    findings = checking.check(target.settings)
    faults = [finding for finding in findings if finding.remedy]
    if as_json:
        echo_json({"ok": not faults, "findings": findings})
    else:
        for finding in findings:
            verdict = "FAULT" if finding.remedy else "ok"
            echo(f"{verdict:6}{finding.subject:9}{one_line(finding.text)}")
    if faults:
        remedies = "; ".join(dict.fromkeys(str(fault.remedy) for fault in faults))
        raise EpisodeStoreError(f"{counted(len(faults), 'fault')}: {remedies}")
