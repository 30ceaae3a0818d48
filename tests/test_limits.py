"""Bounds on input, on learners' memory, and on a run's."""

import tracemalloc
from pathlib import Path

import pytest
from helpers import lineup, outcomes

import tourney
from tourney.play.binding import size_of
from tourney.runs.batch import Fixture, News
from tourney.runs.forecast import Forecast
from tourney.runs.scheduler import batched

RUN = "run round-robin "
NFG = 'NFG 1 R "" {{ {} }} {{ {} }}'
STUDY = "agents = ['grim', 'random']\ngames = 'chicken'\n[sweep]\n"
FILES = {
    "seats.nfg": NFG.format('"p" ' * 17, "1 " * 17),
    "actions.nfg": NFG.format('"p" "q"', "257 2"),
    "joint.nfg": NFG.format('"p" "q" "r"', "256 256 2"),
    "large.toml": "#" * 4_000_001,
    "states.toml": "".join(f"states.s{n}.play = 1\n" for n in range(4097)),
    "points.toml": STUDY + f"seed = {[*range(200)]}\nsteps = {[*range(1, 200)]}",
    "matches.toml": STUDY + f"seed = {[*range(900)]}\nseeds = [1e6]",
}
PAST_A_LIMIT = [
    (RUN + "--game seats.nfg", "2 to 16 seats"),
    (RUN + "--game actions.nfg", "1 to 256 actions"),
    (RUN + "--game joint.nfg", "fewer actions or seats"),
    (RUN + "--game pricing:firms=16,prices=256", "fewer actions or seats"),
    (RUN + "--game public-goods:seats=17", "from 2 to 16"),
    (RUN + "--game large.toml", "limit of 4 MB"),
    (RUN + "--agent states.toml", "1 to 4,096 states"),
    (RUN + "--game public-goods:seats=16", "use fewer agents"),
    (RUN + "--seeds 1e6", "use fewer agents"),
    (RUN + "--steps 5e9", "4,000,000,000"),
    (RUN + "--gamma 0.99999", "at most 0.9999"),
    (RUN + "--agent aiqi:depth=257", "from 0 to 256"),
    (RUN + "--agent aiqi:depth=256,horizon=1e5", "lower period"),
    (RUN + "--agent aiqi:epsilon=1e-9", "raise it"),
    (RUN + "--agent aiqi:megabytes=1e9", "at most 64000"),
    (RUN + "--agent mc-aixi:simulations=1e6 --game pricing:prices=30", "use fewer"),
    (RUN + "--agent q-learning:memory=12 --game pricing", "lower it"),
    (RUN + "--agent aixi:size=9", "lower it"),
    (RUN + "--agent aixi-mdp:horizon=26", "histories"),
    ("run points.toml", "use fewer values"),
    ("run matches.toml", "use fewer agents"),
]


def write_files():
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(("words", "remedy"), PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_with_what_to_change(cli, words, remedy):
    write_files()
    done = cli(words)
    assert (done.returncode, done.stderr.count("\n"), remedy in done.stderr) == (2, 1, True)
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    "agent",
    [
        "aiqi:depth=20,horizon=2,period=21",
        "aiqi:depth=12,form=plain,tau=0.1,horizon=1,period=13",
        "mc-aixi:depth=90,simulations=8",
        "mc-aixi:depth=90,planner=dynamic",
    ],
)
def test_a_full_learner_stops_growing_and_keeps_its_skill(agent):
    sizes, defections = [], []
    for spec in (agent, f"{agent},megabytes=0.1"):
        match = lineup("prisoners-dilemma", spec, "random").match(0)
        outcomes(match, 10_000)
        own = match.agents[0]
        sizes.append(size_of(own.trees if "aiqi" in spec else own.model.trees))
        defections.append((outcomes(match, 3000) // 2).mean())
    assert sizes[1] < 120_000 < sizes[0] / 4
    assert defections[1] > max(defections[0] - 0.05, 0.7)


def test_a_bound_that_is_not_reached_changes_nothing():
    plain = lineup("chicken", "aiqi", "extort")
    bounded = lineup("chicken", "aiqi:megabytes=1", "extort")
    vars(bounded)["source"] = plain.source
    assert outcomes(plain.match(0), 9000).tolist() == outcomes(bounded.match(0), 9000).tolist()


def test_memory_does_not_grow_with_the_seeds(monkeypatch):
    monkeypatch.setattr("tourney.library.playing.Run", lambda *_: None)  # playing, not reading
    peaks = []
    for seeds in (1, 300, 3000):
        tracemalloc.start()
        tourney.round_robin("random", "chicken", steps=20, seeds=seeds, jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 4e6  # their rows alone would take 15 MB


def test_short_matches_travel_together_and_long_ones_alone():
    long, short = (lineup("chicken", "random", "random", steps=n) for n in (10**8, 10))
    fixtures = [Fixture(long, 0), Fixture(long, 1)] + [Fixture(short, n) for n in range(5000)]
    sizes = [len(batch) for batch in batched(fixtures, lambda fixture: fixture.seconds)]
    assert (sizes[:2], sum(sizes)) == ([1, 1], 5002)
    assert len(sizes) < 30


def test_the_estimate_learns_each_kind_of_matchs_real_cost():
    slow, fast = lineup("chicken", "aiqi", "grim"), lineup("chicken", "q-learning", "grim")
    forecast = Forecast()
    for repetition in range(11):
        forecast.expect(Fixture(slow, repetition))
        forecast.expect(Fixture(fast, repetition))
    forecast.hear(Fixture(slow, 0), News(0, 1, 100, [()]))
    forecast.hear(Fixture(fast, 0), News(0, 1, 4, [()]))
    outlook = forecast.outlook(width=2)
    assert outlook.soonest < 10 * 104 / 2 < outlook.latest < 2 * outlook.soonest
    forecast.hear(Fixture(slow, 1), News(0, 0.5, 50))
    assert forecast.outlook(width=1000).latest >= 50
