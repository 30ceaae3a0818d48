"""A run's standings in the terminal."""

from tourney.reporting import terminal, wording
from tourney.reporting.league import key_to, leagues
from tourney.runs.results import Results


def print_standings(results: Results) -> None:
    out = terminal.console()
    out.print(f"{wording.heading(results)}: {wording.conditions(results)}", style="bold")
    for name, league in leagues(results).items():
        out.print(f"\n{wording.arena_title(results, name)}", style="bold")
        terminal.print_whole(out, terminal.table(league.columns, league.rows, league.numeric))
    out.print("", key_to(results), *wording.privileges(results), sep="\n", style="dim")
    for notice in wording.notices(results):
        out.print(notice, style="yellow", soft_wrap=True)
