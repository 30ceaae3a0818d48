import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest

from tourney.runs.database import FORMAT

REPOSITORY = Path(__file__).parent.parent
ROSTER = "aiqi mc-aixi q-learning random tit-for-tat"
GAMES = "prisoners-dilemma matching-pennies"


def same(first, second):
    pd.testing.assert_frame_equal(
        *(
            t.drop(columns="cpu_seconds", errors="ignore").reset_index(drop=True)
            for t in (first, second)
        ),
        check_exact=True,
    )


def write_agent(name, act, head="", init="pass"):
    Path(name).write_text(
        f"{head}\nclass Mine:\n"
        f"    def __init__(self, seat, rng, k=5):\n        self.t, self.k, self.rng = 0, k, rng\n"
        f"        {init}\n"
        f"    def act(self):\n        return {act}\n"
        f"    def observe(self, action, percept, reward):\n        self.t += 1\n"
    )
    return name


def test_workers_and_roster_order_change_nothing(tournament, exported, monkeypatch):
    monkeypatch.setattr("tourney.runs.conduct._WORKER_START_SECONDS", 0)
    options = "--noise 0.05 --seeds 2 --steps 1500"
    one = tournament(ROSTER, GAMES, options, out="one")
    backwards = [" ".join(words.split()[::-1]) for words in (ROSTER, GAMES)]
    same(one, tournament(*backwards, f"{options} --jobs 2", out="two"))
    same(exported("one", "curves"), exported("two", "curves"))
    assert len(one) == 2 * 2 * (15 + 25)


def test_a_match_without_randomness_is_measured_alike_whenever_it_is_played(tournament):
    tournament("aixi", "matching-pennies")
    tournament("grim", out="between")
    rows = tournament("aixi", "matching-pennies", "--seeds 3")
    assert len(rows.drop(columns=["seed", "cpu_seconds"]).drop_duplicates()) == 2


def test_an_entrant_or_a_label_changes_no_other_pairing(tournament):
    few = tournament("random extort", "matching-pennies", out="few")
    more = tournament("aiqi extort random:label=zed", "matching-pennies", out="more")
    more = more[(more.agent != "aiqi") & (more.opponent != "aiqi")].replace("zed", "random")
    same(few, more)
    assert sorted(few[(few.agent == "random") & (few.opponent == "extort")].seat) == [0, 1]


def test_only_new_matches_are_played_and_nothing_is_overwritten(tournament, exported):
    first = tournament("random grim")
    grown = tournament("random grim aiqi", options="--seeds 2")
    kept = grown[(grown.seed == 0) & (grown.agent != "aiqi") & (grown.opponent != "aiqi")]
    assert kept.cpu_seconds.tolist() == first.cpu_seconds.tolist()
    same(grown, tournament("random grim aiqi", options="--seeds 2", out="fresh"))
    assert set(tournament("random grim", options="--steps 50").steps) == {50}
    pd.testing.assert_frame_equal(exported("out", "matches", "--run", 1), first)


def test_an_edited_file_is_played_again(tournament):
    assert set(tournament(write_agent("mine.py", "0")).mean_payoff) == {3}
    assert set(tournament(write_agent("mine.py", "1")).mean_payoff) == {1}
    for payoff in (4, 6):
        Path("g.toml").write_text(f"actions = [['a'], ['a']]\npayoffs = [[[{payoff}, {payoff}]]]")
        assert set(tournament("random", "g.toml").mean_payoff) == {payoff}


def test_a_longer_match_begins_as_a_shorter_one_does(tournament, exported):
    short = tournament("aiqi random", options="--steps 800 --noise 0.1", out="short")
    tournament("aiqi random", options="--steps 1000 --noise 0.1", out="long")
    curves = exported("long", "curves")
    then, exact = curves[curves.steps == 800].reset_index(drop=True), short.gap_method == "exact"
    same(short[["mean_payoff", "final_payoff"]], then[["mean_payoff", "final_payoff"]])
    same(short.loc[exact, curves.columns], then[exact])


@pytest.mark.parametrize(
    "act", ["self.rng.integers(2)", "random.randrange(2)", "numpy.random.randint(2)"]
)
def test_a_coin_flipping_plug_in_differs_by_seed_and_replays(tournament, exported, act):
    agent = write_agent("coin.py", act, head="import random, numpy")
    first = tournament(agent, options="--seeds 5")
    histories = exported("out", "curves").groupby("seed").mean_payoff.agg(tuple)
    assert histories.nunique() == 5
    same(first, tournament(agent, options="--seeds 5 --jobs 2", out="again"))


def test_the_self_play_copy_keeps_its_settings(tournament):
    agent = write_agent("every.py", "int(self.t % self.k == self.k - 1)")
    assert (10 * tournament(f"{agent}:k=2", options="--steps 10").mean_payoff).tolist() == [20, 20]


def test_no_state_survives_a_match(tournament):
    agent = write_agent("leaky.py", "len(made) - 1", head="made = []", init="made.append(1)")
    rows = tournament(f"grim always-defect always-cooperate {agent}", options="--seeds 2")
    assert set(rows[(rows.agent == "grim") & (rows.opponent != "always-defect")].mean_payoff) == {3}


def test_the_example_files_work(tournament):
    for folder in ("agents", "games"):
        shutil.copytree(REPOSITORY / folder, folder)
    rows = tournament(
        "agents/bandit.py always-cooperate", "games/gift-exchange.toml", "--steps 2e4"
    )
    row = rows[(rows.agent == "agents/bandit.py") & (rows.opponent == "always-cooperate")].iloc[0]
    assert (row.game, row.verdict, row.gap_method) == ("Gift exchange", "converged", "exact")


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("1 // 0", "ZeroDivisionError: .*bad.py, line 7"),
        ("7", "chose action 7"),
        ("sys.exit(3)", "SystemExit"),
        ("os._exit(9)", "process died"),
    ],
)
def test_a_broken_agent_fails_only_its_own_matches(tournament, act, cause):
    rows = tournament(f"grim {write_agent('bad.py', act, 'import os, sys')}", status=1)
    broken = (rows.agent == "bad.py") | (rows.opponent == "bad.py")
    assert set(rows[broken].status) == {"failed"}
    assert rows[broken].reason.str.contains(cause).all()
    assert rows[broken].mean_payoff.isna().all()
    assert rows[~broken].mean_payoff.tolist() == [3, 3]


def test_seats_with_different_numbers_of_actions(tournament):
    payoffs = [[[1, 0], [0, 1], [2, 5]], [[0, 3], [4, 0], [0, 0]]]
    Path("g.toml").write_text(f"actions = [['a', 'b'], ['x', 'y', 'z']]\npayoffs = {payoffs}")
    rows = tournament("aiqi mc-aixi always:action=z grim", "g.toml")
    played = rows[rows.status == "ok"]
    assert sorted(played[(played.agent == "aiqi") & (played.opponent == "mc-aixi")].seat) == [0, 1]
    assert set(played[played.agent == "always:action=z"].seat) == {1}
    skipped = rows[(rows.agent == "grim") & (rows.opponent == "aiqi")]
    assert set(skipped.status) == {"skipped"}
    assert skipped.reason.str.contains("grim needs .* two actions").all()
    assert skipped.mean_payoff.isna().all()


def test_three_seats(tournament):
    rows = tournament("always-cooperate always-defect", "public-goods")
    assert len(rows) == 4 * 3
    lone = rows[(rows.agent == "always-defect") & ~rows.opponent.str.contains("defect")]
    assert lone[["mean_payoff", "gap"]].to_numpy().tolist() == [[2, 0]]


def saved(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_what_is_finished_and_the_same_command_resumes(cli, exported, jobs):
    words = "run round-robin --agent mc-aixi --agent grim --game chicken --steps 2e4 --quiet"
    command = [sys.executable, "-m", "tourney", *words.split(), "--out=out", f"--jobs={jobs}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not saved("out/results.sqlite") and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert "Traceback" not in errors
    partial = exported("out")
    assert 0 < len(partial) < 18
    assert cli("report out").returncode == 0
    assert f"Unfinished: {9 - len(partial) // 2} match" in Path("out/report.html").read_text(
        "utf-8"
    )
    assert cli(words, "--out=out").returncode == cli(words, "--out=unbroken").returncode == 0
    same(exported("out"), exported("unbroken"))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("table", ["matches", "curves"])
def test_results_stored_in_every_format_open_whole(cli, exported, version, table):
    shutil.copytree(REPOSITORY / "tests" / "stored" / f"format-{version}", "old")
    expected = pd.read_csv(f"old/{table}.csv")
    pd.testing.assert_frame_equal(exported("old", table)[expected.columns], expected)
    assert cli("report old").returncode == 0


def test_a_newer_format_or_a_foreign_file_is_refused_and_left_alone(cli, tournament):
    tournament("grim")
    with closing(sqlite3.connect("out/results.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    assert "needs a newer tourney" in cli("export out matches").stderr
    Path("out/results.sqlite").write_text("my notes")
    done = cli("run round-robin --agent grim --out out")
    assert (done.returncode, Path("out/results.sqlite").read_text()) == (2, "my notes")
