"""Leike & Hutter's constructions of incomputability, as far as a bounded search can show them."""

import itertools
from collections.abc import Callable

from tourney.claims.claim import Evidence, Plot, at_most, claim, equals, is_
from tourney.claims.tools import decision, scores, solo
from tourney.games.environments.predicates import collatz
from tourney.models.solomonoff import SolomonoffPrior

_BUDGETS = range(0, 26)
_FIRST = 6  # the environments' default m for n = 0


def _as_the_budget_grows(
    agent: str, environment: str, action: str, expected: Callable[[Callable[[int], bool]], bool]
) -> Evidence:
    """`expected` says, from which m have a witness so far, whether `action` should be chosen."""
    lines = {}
    for n in (0, 2):
        seen = [(1, 0)] * n + [(0, 0)]
        chosen, due = [], []
        for budget in _BUDGETS:
            chosen.append(decision(agent, f"{environment}:budget={budget}", seen)[0] == action)
            due.append(expected(lambda m: any(collatz(_FIRST + n + m, k) for k in range(budget))))  # noqa: B023
        yield is_(f"n = {n}: budgets at which it picks {action}", _listed(due), _listed(chosen))
        lines[f"n = {n}"] = _BUDGETS, [float(each) for each in chosen]
    yield Plot("search budget", f"picks {action} so far", dict(lines))


def _listed(flags: list[bool]) -> str:
    budgets = [budget for budget, flag in zip(_BUDGETS, flags, strict=True) if flag]
    if budgets and budgets == list(_BUDGETS[budgets[0] :]):
        return f"{budgets[0]} and up"
    return ", ".join(map(str, budgets)) or "none"


@claim("Leike & Hutter, Figure 3 and Theorem 23")
def purgatory() -> Evidence:
    """A deterministic agent stays in purgatory, with gap 1; one that randomises escapes."""
    (end,) = (score.curve[-1] for score in scores(solo("aixi", "purgatory")))
    yield equals("aixi's reward", 0, end["mean_payoff"])
    yield equals("aixi's gap", 1, end["gap"])
    for agent in ("thompson", "aiqi"):
        gaps = [score.curve[-1]["gap"] for score in scores(solo(agent, "purgatory"), seeds=5)]
        yield at_most(f"{agent}'s largest gap in 5 seeds", 0, max(gaps), sampled=True)


@claim("Leike & Hutter, Figure 4 and Theorem 24")
def tie() -> Evidence:
    """The optimal agent picks α just if ∃k η holds for all i: the answer moves with the budget."""
    yield from _as_the_budget_grows("aimu", "tie", "alpha", lambda holds: all(map(holds, range(4))))


@claim("Leike & Hutter, Figure 5 and Theorem 25")
def semi_heaven() -> Evidence:
    """In ½ν + ⅛ξ, a 1/9-optimal agent picks β just if a witness exists."""
    yield from _as_the_budget_grows(
        "aixi:tolerance=1/9", "semi-heaven", "beta", lambda holds: holds(0)
    )

    # Of ξ, half gives heaven for α and half for β: (½ · V in ν + ⅛ · ½) / ⅝.
    _, agent = decision("aixi:horizon=150", "semi-heaven:budget=20", [(0, 0)])
    for name, value, due in zip("αβ", agent.pursuit.planner.q, (0.5, 0.9), strict=True):
        yield equals(f"the value of {name}, with a witness", due, value)


@claim("Leike & Hutter, Figure 7 and Theorem 30")
def conditional_heaven() -> Evidence:
    """The iterative agent picks β just if, for some i, heaven never ends."""
    yield from _as_the_budget_grows(
        "aimu:value=iterative",
        "conditional-heaven",
        "beta",
        lambda holds: any(all(holds(4 * i + t) for t in range(4)) for i in range(4)),
    )


@claim("Leike & Hutter, Figure 8 and Theorem 31")
def conditional_semi_heaven() -> Evidence:
    """In ½ν + ⅛ξ, a 1/9-optimal iterative agent picks β just if heaven never ends."""
    yield from _as_the_budget_grows(
        "aixi:value=iterative,tolerance=1/9",
        "conditional-semi-heaven",
        "beta",
        lambda holds: all(map(holds, range(4))),
    )

    late = "conditional-semi-heaven:predicate=composite,first=90,length=8"  # 97 is prime
    for value, action in (("recursive", "beta"), ("iterative", "alpha")):
        chosen, _ = decision(f"aixi:value={value},tolerance=1/9", late, [(0, 0)])
        yield is_(f"the {value} agent's action, where heaven ends after 7 steps", action, chosen)


@claim("Leike & Hutter, Section 3")
def prediction_adversary() -> Evidence:
    """The sequence that is built against a predictor gets a probability of at most 2^−t from it."""
    prior, bits = SolomonoffPrior(), list[int]()
    for _ in range(40):
        bits.append(int(prior.predict(bits)[1] <= 0.5))
    for name, measure in (("M", prior.m), ("M_norm", prior.m_norm)):
        largest = max(measure(bits[:t]) * 2**t for t in range(1, 41))
        yield at_most(f"the largest 2^t {name}(z(1:t)), for t ≤ 40", 1 + 1e-9, largest)
    words = itertools.product((0, 1), repeat=5)
    yield equals("Σ M_norm(x) over the words of 5 bits", 1, sum(map(prior.m_norm, words)))
    yield equals("yet M_norm(1 | 1ⁿ) tends to 1: at n = 400", 1, prior.predict([1] * 400)[1])
    (score,) = scores(solo("aixi:model=programs", "prediction-adversary", steps=1000))
    yield equals("the share of bits that aixi predicts", 0, score.curve[-1]["mean_payoff"])
