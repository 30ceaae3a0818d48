"""Values in a repeated game, by policy iteration over dictionaries. It shares no product code."""

import itertools

import numpy as np


class SlowSolver:
    def __init__(self, payoffs, automata, seat, gamma, noise):
        """`automata` has one for every seat; states are tuples of all their states."""
        self.automata, self.seat, self.gamma, self.noise = automata, seat, gamma, noise
        self.shape = payoffs.shape[:-1]
        own = payoffs[..., seat]
        self.reward = (own - own.min()) / (own.max() - own.min())
        self.states = list(itertools.product(*(range(len(a.policy)) for a in automata)))
        self.actions = range(self.shape[seat])
        self.moves = {(s, a): list(self._moves(s, a)) for s in self.states for a in self.actions}

    def after(self, state, joint):
        following = []
        for seat, automaton in enumerate(self.automata):
            percept = 0
            for other, action in enumerate(joint):
                if other != seat:
                    percept = percept * self.shape[other] + action
            following.append(automaton.successor[state[seat], joint[seat], percept])
        return tuple(following)

    def _moves(self, state, chosen):
        for joint in itertools.product(*map(range, self.shape)):
            chance = 1.0
            for seat, played in enumerate(joint):
                n = self.shape[seat]
                wish = self.automata[seat].policy[state[seat]]
                wish = np.eye(n)[chosen] if seat == self.seat else wish
                chance *= sum(
                    wish[a] * (1 - self.noise if a == played else self.noise / (n - 1))
                    for a in range(n)
                )
            yield chance, self.reward[joint], self.after(state, joint)

    def value(self, policy):
        """`policy` maps a state to chances of actions."""
        size = len(self.states)
        matrix, vector = np.eye(size), np.zeros(size)
        for row, state in enumerate(self.states):
            for action in self.actions:
                for chance, reward, following in self.moves[state, action]:
                    weight = chance * policy(state)[action]
                    vector[row] += (1 - self.gamma) * weight * reward
                    matrix[row, self.states.index(following)] -= self.gamma * weight
        return dict(zip(self.states, np.linalg.solve(matrix, vector), strict=True))

    def q(self, v, state, action):
        g = self.gamma
        return sum(p * ((1 - g) * r + g * v[s]) for p, r, s in self.moves[state, action])

    def optimal(self):
        choice = dict.fromkeys(self.states, 0)
        while True:
            v = self.value(lambda state: np.eye(len(self.actions))[choice[state]])
            better = {
                state: action
                for state in self.states
                for action in self.actions
                if self.q(v, state, action) > v[state] + 1e-13
            }
            if not better:
                return v
            choice.update(better)
