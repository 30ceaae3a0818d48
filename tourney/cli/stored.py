"""The commands that read stored results."""

import sys
from pathlib import Path

import click

from tourney.core.errors import InputError
from tourney.core.specs import look_up

_FORMATS = ("csv", "json", "parquet")

_folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
_run = click.option(
    "--run",
    type=int,
    metavar="N",
    help="Which of the folder's runs, from 1.  [default: the latest]",
)


@click.command()
@_folder
@click.option(
    "--figures-for",
    metavar="AGENT",
    multiple=True,
    help="Write a figure for each seating among these agents; repeat it, or say all.  "
    "[default: every seating of a small run, else learners' self-play]",
)
@_run
def report(folder: Path, figures_for: tuple[str, ...], run: int | None) -> None:
    """Write DIR/report.html, figures and tables from stored results."""
    from tourney.reporting.report import write_report
    from tourney.runs.results import load_results

    results = load_results(folder, run)
    labels = {agent["label"]: [agent["label"]] for agent in results.description["agents"]}
    known = {**labels, "all": labels.get("all", list(labels))}
    chosen = [
        label for name in figures_for for label in known.get(name) or look_up(name, known, "label")
    ]
    click.echo(f"Report: {write_report(results, chosen)}")


@click.command()
@_folder
@click.argument("table", type=click.Choice(["matches", "curves"], case_sensitive=False))
@click.option(
    "--format",
    "file_format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="[default: by the ending of --out, else csv]",
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]"
)
@_run
def export(
    folder: Path, table: str, file_format: str | None, out: Path | None, run: int | None
) -> None:
    """Write out a table of stored results."""
    from tourney.reporting.export import check_target, write_table
    from tourney.runs.results import load_results

    file_format = file_format or (out.suffix.lower().lstrip(".") if out else "") or "csv"
    if file_format not in _FORMATS:
        raise InputError(f"cannot write a .{file_format} file; name the format with --format")
    check_target(out, file_format)
    results = load_results(folder, run)
    if missing := results.count("missing"):
        click.echo(f"The run is unfinished. Matches missing: {missing:,}.", err=True)
    frame = results.matches if table == "matches" else results.curves
    if out:
        with out.open("wb") as stream:
            write_table(frame, file_format, stream)
    else:
        write_table(frame, file_format, sys.stdout.buffer)
