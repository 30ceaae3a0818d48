"""A stage game and the automata in its other seats make a finite machine."""

from collections.abc import Mapping

import numpy as np

from tourney.core.arrays import Floats, Ints
from tourney.games.automata import Automaton
from tourney.games.machine import Machine
from tourney.games.noise import noise_shares
from tourney.games.stage import StageGame


class JointAutomaton:
    """The automata in some seats of a game, run side by side, in the states they can reach."""

    def __init__(self, game: StageGame, automata: Mapping[int, Automaton], noise: float) -> None:
        self._game, self._automata, self._noise = game, automata, noise
        self._states = [(0,) * len(automata)]
        numbers = {self._states[0]: 0}
        rows = []
        for state in self._states:  # grows while new states turn up
            moves = [
                automaton.successor[own, game.outcome_actions[:, s], game.world.percepts[:, s]]
                for own, (s, automaton) in zip(state, automata.items(), strict=True)
            ]
            row = []
            for following in zip(*(move.tolist() for move in moves), strict=True):
                if following not in numbers:
                    numbers[following] = len(self._states)
                    self._states.append(following)
                row.append(numbers[following])
            rows.append(row)
        self.successor: Ints = np.array(rows, np.int64)  # (joint states, outcomes)

    def states_of(self, seat: int) -> Ints:
        """(joint states,) The state of one seat's automaton."""
        return np.array(self._states)[:, list(self._automata).index(seat)]

    def policy_of(self, seat: int) -> Floats:
        """(joint states, actions) The chances of what one seat chooses."""
        return self._automata[seat].policy[self.states_of(seat)]

    def facing(self, seat: int) -> Machine:
        """The environment of `seat`. All the other seats must hold automata."""
        game = self._game
        outcomes = game.outcomes_for(seat)
        chance = np.ones((len(self._states), *outcomes.shape))
        for other in range(game.n_seats):
            if other != seat:
                kept, spread = noise_shares(game.shape[other], self._noise)
                played = kept * self.policy_of(other) + spread
                chance *= played[:, game.outcome_actions[outcomes, other]]
        rewards = game.world.rewards[outcomes, seat]
        return Machine.dense(chance, self.successor[:, outcomes], rewards, self._noise)
