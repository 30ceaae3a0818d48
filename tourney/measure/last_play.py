"""What was played in the last fifth, seen as a stage game: shares, regret and the kind of play."""

import numpy as np

from tourney.core.arrays import Floats, Ints
from tourney.games.stage import StageGame
from tourney.measure.score import Conduct, settled
from tourney.measure.windows import last_fifth_begins

FINAL_STEPS = 40
_LISTED_SHARES = 16


class LastPlay:
    def __init__(self, game: StageGame, steps: int) -> None:
        self._game, self._wait = game, last_fifth_begins(steps)
        self._counts = np.zeros(len(game.outcome_payoffs), np.int64)
        self._changes = 0
        self._final: Ints = np.empty(0, np.int64)

    def add(self, outcomes: Ints) -> None:
        late, self._wait = outcomes[self._wait :], max(self._wait - len(outcomes), 0)
        if len(late):
            self._counts += np.bincount(late, minlength=len(self._counts))
            self._changes += int(
                (late[1:] != late[:-1]).sum() + (self._final[-1:] != late[0]).sum()
            )
        self._final = np.append(self._final, outcomes[-FINAL_STEPS:])[-FINAL_STEPS:]

    def conduct(self, epsilon: float) -> Conduct:
        game, shares = self._game, self._counts / self._counts.sum()
        table = shares.reshape(game.shape)
        independent = np.ones(())
        for seat in range(game.n_seats):
            others = tuple(other for other in range(game.n_seats) if other != seat)
            independent = np.multiply.outer(independent, table.sum(axis=others))
        regrets = _regrets(game, shares)
        nash_conv = float(_regrets(game, independent.ravel()).sum())
        order = np.argsort(-shares, kind="stable")[:_LISTED_SHARES]
        if self._takes_turns(shares, order[:2]):
            kind = "turn-taking"
        elif regrets.max() > epsilon:
            kind = "cooperation"
        else:
            kind = "stage-equilibrium" if nash_conv <= game.n_seats * epsilon else "correlated"
        listed = {outcome: float(shares[outcome]) for outcome in order.tolist() if shares[outcome]}
        welfare = float((shares * game.outcome_payoffs.sum(axis=1)).sum())
        return Conduct(regrets.tolist(), nash_conv, welfare, kind, listed, self._final.tolist())

    def _takes_turns(self, shares: Floats, commonest: Ints) -> bool:
        """Two outcomes fill the play and keep replacing each other, and suit different seats."""
        if len(commonest) < 2 or shares[commonest].sum() < 0.8 or shares[commonest].min() < 0.15:
            return False
        first, second = self._game.outcome_payoffs[commonest]
        swaps = (first > second).any() and (first < second).any()
        everyone_moves = (
            np.count_nonzero(np.diff(self._game.outcome_actions[commonest], axis=0)) > 1
        )
        return bool(swaps and everyone_moves and self._changes >= 0.2 * self._counts.sum())


def _regrets(game: StageGame, shares: Floats) -> Floats:
    """What each seat's best constant action would have gained a step, in scaled payoffs."""
    regrets = []
    for seat in range(game.n_seats):
        outcomes = game.outcomes_for(seat)
        rewards, own = game.world.rewards[outcomes, seat], shares[outcomes]
        regrets.append((rewards * own.sum(axis=0)).sum(axis=1).max() - (rewards * own).sum())
    return settled(np.array(regrets))
