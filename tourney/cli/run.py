"""`tourney run`."""

import shlex
from pathlib import Path

import click

from tourney.cli.options import read_settings, settings_options
from tourney.core.parameters import spell_value
from tourney.runs.settings import DEFAULT_AGENTS, DEFAULT_GAMES, QUICK, Settings


@click.group()
def run() -> None:
    """Play a tournament."""


@run.command("round-robin")
@click.option(
    "--agent",
    "agents",
    metavar="SPEC",
    multiple=True,
    default=DEFAULT_AGENTS,
    show_default=True,
    help="An entrant: NAME, NAME:key=value,… or a .py file. Repeat it for each.",
)
@click.option(
    "--game",
    "games",
    metavar="SPEC",
    multiple=True,
    default=DEFAULT_GAMES,
    show_default=True,
    help="A game: NAME, NAME:key=value,… or a .toml file. Repeat it for each.",
)
@settings_options()
@click.option(
    "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Workers.  [default: all cores]"
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for results; what it already holds is not played again.  "
    "[default: one under reports/]",
)
@click.option("--quick", is_flag=True, help="A preview, with fewer steps and seeds.")
@click.option("--no-report", is_flag=True, help="Do not write report.html.")
@click.option("--quiet", is_flag=True, help="Show no progress.")
def round_robin(
    agents: tuple[str, ...],
    games: tuple[str, ...],
    jobs: int | None,
    out: Path | None,
    quick: bool,
    no_report: bool,
    quiet: bool,
    **texts: str | None,
) -> int:
    """Play every agent against every agent, itself included, in every game."""
    settings = read_settings(texts, QUICK if quick else {})

    from tourney.cli.progress import watching
    from tourney.runs.conduct import conduct, default_folder, usable_cores
    from tourney.runs.round_robin import plan_round_robin

    plan = plan_round_robin(agents, games, settings)
    folder = out or default_folder(plan)
    with watching(quiet) as watcher:
        command = _command(agents, games, settings)
        number = conduct(plan, folder, jobs or usable_cores(), watcher, command, quick)

    from tourney.reporting.standings import print_standings
    from tourney.runs.results import load_results

    results = load_results(folder, number)
    print_standings(results)
    earlier = f" (run {number}; export and report show earlier ones with --run)"
    click.echo(f"\nResults: {folder}{earlier if number > 1 else ''}")
    if not no_report:
        from tourney.reporting.page import write_report

        click.echo(f"Report: {write_report(results)}")
    return 1 if results.count("failed") else 0


def _command(agents: tuple[str, ...], games: tuple[str, ...], settings: Settings) -> str:
    """Spelt out in full, so that it still repeats the run when defaults have changed."""
    options = [("agent", spec) for spec in agents] + [("game", spec) for spec in games]
    options += [(name, spell_value(value)) for name, value in vars(settings).items()]
    words = (word for name, value in options for word in (f"--{name}", value))
    return shlex.join(["tourney", "run", "round-robin", *words])
