"""`tourney run`."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from tourney.cli.options import Command, read_settings, settings_options, spec_option
from tourney.core.parameters import spell_value
from tourney.runs.settings import DEFAULT_AGENTS, DEFAULT_GAMES, DEFAULT_SOLO_AGENTS

_AGENT = "An entrant: NAME, NAME:key=value,… or a .py file."
_COMMON = (
    settings_options("steps", "seeds", "seed", "gamma", "epsilon"),
    click.option(
        "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Workers.  [default: all cores]"
    ),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="The folder for results; what it already holds is not played again.  "
        "[default: one under reports/]",
    ),
    click.option("--quick", is_flag=True, help="A preview, with fewer steps and seeds."),
    click.option("--no-report", is_flag=True, help="Write no page, figures or tables."),
    click.option("--quiet", is_flag=True, help="Show no progress."),
)


def _common_options(command: Command) -> Command:
    for option in reversed(_COMMON):
        command = option(command)
    return command


@click.group()
def run() -> None:
    """Play a tournament."""


@run.command("round-robin")
@spec_option("agent", DEFAULT_AGENTS, _AGENT)
@spec_option("game", DEFAULT_GAMES, "A game: NAME, NAME:key=value,… or a .toml file.")
@settings_options("noise", "budget")
@_common_options
def round_robin(agent: Sequence[str], game: Sequence[str], **options: Any) -> int:
    """Play every agent against every agent, itself included, in every game."""
    from tourney.runs.round_robin import plan_round_robin

    return _run(plan_round_robin, {"agent": agent, "game": game}, **options)


@run.command()
@spec_option("agent", DEFAULT_SOLO_AGENTS, _AGENT)
@spec_option("env", (), "An environment: NAME or NAME:key=value,…; by default the papers' own.")
@settings_options("history", "history_steps")
@_common_options
def environments(agent: Sequence[str], env: Sequence[str], **options: Any) -> int:
    """Play every agent by itself in every environment, against the true optimum."""
    from tourney.runs.solo import PAPERS, plan_environments

    return _run(plan_environments, {"agent": agent, "env": env or PAPERS}, **options)


def _run(
    make_plan: Callable[..., Any],
    specs: dict[str, Sequence[str]],
    jobs: int | None,
    out: Path | None,
    quick: bool,
    no_report: bool,
    quiet: bool,
    **texts: str | None,
) -> int:
    from tourney.cli.progress import watching
    from tourney.runs.conduct import conduct, default_folder, usable_cores

    settings = read_settings(texts, {"seeds": "1"} if quick else {})
    plan = make_plan(*specs.values(), settings, quick)
    folder = out or default_folder(plan)
    # Spelt out in full, so that it still repeats the run when defaults have changed.
    given = [(name, spec) for name, own in specs.items() for spec in own]
    given += [
        (k, spell_value(v)) for k, v in vars(settings).items() if k in texts and v is not None
    ]
    words = [word for name, value in given for word in (f"--{name.replace('_', '-')}", value)]
    command = shlex.join(["tourney", "run", plan.kind, *words, *["--quick"] * quick])
    with watching(quiet) as watcher:
        number = conduct(plan, folder, jobs or usable_cores(), watcher, command)

    from tourney.reporting.standings import print_standings
    from tourney.runs.results import load_results

    results = load_results(folder, number)
    print_standings(results)
    earlier = f" (run {number}; export and report show earlier ones with --run)"
    click.echo(f"\nResults: {folder}{earlier if number > 1 else ''}")
    if not no_report:
        from tourney.reporting.report import write_report

        click.echo(f"Report: {write_report(results)}")
    return 1 if results.count("failed") else 0
