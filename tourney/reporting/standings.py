"""A run's standings in the terminal."""

import pandas as pd

from tourney.measure.standings import distinct, standings
from tourney.measure.verdicts import VERDICTS
from tourney.reporting import terminal, wording
from tourney.reporting.league import key_to, leagues
from tourney.runs.results import Results


def print_standings(results: Results) -> None:
    out = terminal.console()
    out.print(f"{wording.heading(results)}: {wording.conditions(results)}", style="bold")
    for name, league in leagues(results, standings(results.rows, results.settings.epsilon)).items():
        out.print(f"\n{wording.arena_title(results, name)}", style="bold")
        terminal.print_whole(out, terminal.table(league.columns, league.rows, league.numeric))
    if not results.is_solo:
        out.print(
            "\nMatches at an ε-Nash equilibrium (against learners: no profitable deviation found)",
            style="bold",
        )
        played = distinct(results.rows).query("seat == 0")
        counts = pd.crosstab(played["game"], played["match_verdict"]).reindex(
            columns=VERDICTS, fill_value=0
        )
        rows = [[*map(str, row)] for row in counts.itertuples()]
        out.print(terminal.table(("Game", *VERDICTS), rows, numeric=(1, 2, 3)))
    out.print("", key_to(results), *wording.privileges(results), sep="\n", style="dim")
    for notice in wording.notices(results):
        out.print(notice, style="yellow", soft_wrap=True)
