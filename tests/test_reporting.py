import json
import re
import shlex
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tourney.measure.standings import pairings, standings
from tourney.runs.results import load_results

LABELS = ["<b>x</b>", "=1+1", "50% $_", "[bold]:smile:"]


@pytest.fixture
def labelled(cli):
    names = "q-learning", "grim", "aiqi", "random"
    agents = [f"--agent={name}:label={label}" for name, label in zip(names, LABELS, strict=True)]
    return cli("run round-robin --steps 500 --seeds 2 --game chicken --out out", *agents)


def test_standings_count_each_opponent_once(tournament):
    tournament("tit-for-tat always-defect always-cooperate", options="--steps 10")
    table = standings(load_results(Path("out")).rows, 0.05).set_index("agent")
    assert table.payoff.to_dict() == approx(
        {"always-defect": 7.4 / 3, "tit-for-tat": 6.9 / 3, "always-cooperate": 6 / 3}
    )
    assert table["rank"].tolist() == [1, 2, 3]
    assert table.margin.tolist() == [0, 0, 0]


def test_the_interval_over_seeds_is_students(tournament):
    rows = tournament("random", options="--seeds 6")
    samples = rows.groupby("seed").mean_payoff.mean()
    low, high = stats.ttest_1samp(samples, 0).confidence_interval()
    assert standings(load_results(Path("out")).rows, 0.05).margin[0] == approx((high - low) / 2)
    tournament("random", options="--seeds 1")
    assert standings(load_results(Path("out")).rows, 0.05).margin.isna().all()


def test_pairings_mark_what_flatters(tournament):
    tournament("always-defect grim", options="--seeds 2")
    table = pairings(load_results(Path("out")).rows, 0.05).set_index(["agent", "opponent"])
    row = table.loc["always-defect", "grim"]
    assert (row.converged, row.trapped, row.uninformative, row.converged_at) == (1, 1, 1, 2)
    assert table.loc["grim", "grim"][["trapped", "uninformative"]].tolist() == [0, 0]


def test_labels_stay_text_everywhere(labelled, cli, exported):
    assert all(label in labelled.stdout for label in LABELS)
    page = Path("out/report.html").read_text("utf-8")
    assert "<b>x" not in page
    assert all(label in unescape(page) for label in LABELS)
    assert set(exported("out").agent) == {*LABELS} - {"=1+1"} | {"'=1+1"}
    records = json.loads(cli("export out matches --format json").stdout)
    assert {record["agent"] for record in records} == set(LABELS)


def test_the_page_is_self_contained_and_its_command_repeats_the_run(labelled, cli, exported):
    page = Path("out/report.html").read_text("utf-8")
    assert page.count("<figure>") == 2
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    command = shlex.split(unescape(re.search("<code>tourney (.*?)</code>", page)[1]))
    assert cli("", *command, "--out=again").returncode == 0
    assert exported("again").mean_payoff.tolist() == exported("out").mean_payoff.tolist()


@pytest.mark.parametrize(
    ("agents", "games", "options"),
    [
        ("aiqi", "chicken", ""),
        ("grim random", "rock-paper-scissors public-goods", ""),
        ("aiqi grim", "battle-of-the-sexes", "--steps 1"),
    ],
)
def test_reports_of_odd_runs(cli, tournament, agents, games, options):
    tournament(agents, games, options)
    assert cli("report out").returncode == cli("export out curves").returncode == 0
    page = Path("out/report.html").read_text("utf-8")
    assert all(game in page for game in games.split())
    assert not re.search(r"\bnan\b", page)


def test_the_last_checkpoint_is_the_match(tournament, exported):
    matches = tournament("aiqi extort", options="--seeds 2")
    curves = exported("out", "curves")
    ends = curves[curves.steps == 200].reset_index(drop=True)
    pd.testing.assert_frame_equal(ends, matches[ends.columns])


@pytest.mark.parametrize("ending", ["json", "parquet"])
def test_every_format_holds_the_same_numbers_and_blanks(cli, tournament, ending):
    if ending == "parquet":
        pytest.importorskip("pyarrow")
    expected = tournament("aiqi extort")
    assert cli(f"export out matches --out t.{ending}").returncode == 0
    if ending == "json":
        table = pd.DataFrame(json.loads(Path("t.json").read_text("utf-8")))
    else:
        table = pd.read_parquet("t.parquet")
    assert table.isna().equals(expected.isna())
    assert table.gap.tolist() == approx(expected.gap.tolist(), rel=1e-12, nan_ok=True)
    assert table.mean_payoff.tolist() == approx(expected.mean_payoff.tolist(), rel=1e-12)


def test_an_agent_gains_nothing_by_failing_its_hard_matches(cli, tournament):
    Path("shy.py").write_text(
        "class Shy:\n def act(self): return 0\n def observe(self, a, e, r): assert e == 0\n"
    )
    tournament("shy.py always-defect tit-for-tat", options="--steps 10", status=1)
    table = standings(load_results(Path("out")).rows, 0.05).set_index("agent")
    assert table["rank"].isna().to_dict() == {
        "tit-for-tat": False,
        "always-defect": False,
        "shy.py": True,
    }
    assert table.payoff["tit-for-tat"] == approx((3 + 0.9) / 2)
    cli("report out")
    assert ">incomplete<" in Path("out/report.html").read_text("utf-8")
