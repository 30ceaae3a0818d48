"""A run's standings in the terminal."""

from tourney.measure.standings import standings
from tourney.reporting import terminal, wording
from tourney.runs.results import Results


def print_standings(results: Results) -> None:
    out = terminal.console()
    out.print(f"Round robin: {wording.conditions(results)}", style="bold")
    everyone = standings(results.rows, results.settings.epsilon)
    for game, size in results.games.items():
        own = everyone[everyone["game"] == game]
        rows = [wording.standings_cells(row, size) for row in own.itertuples()]
        if rows:
            out.print(f"\n{game}", style="bold")
            out.print(terminal.table(wording.STANDINGS_COLUMNS, rows, wording.STANDINGS_NUMERIC))
    if len(everyone):
        out.print(f"\n{wording.STANDINGS_KEY}", style="dim")
    for notice in wording.notices(results):
        out.print(notice, style="yellow", soft_wrap=True)
