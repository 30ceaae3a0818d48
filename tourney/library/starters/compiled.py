"""Keeps its action while that pays at least `aspiration`, and otherwise tries any."""

from typing import NamedTuple

import numpy as np

from tourney.kit import below, cell, method


class Agent(NamedTuple):
    stream: np.ndarray  # its only source of chance
    choice: np.ndarray  # whatever changes lives in an array; methods cannot make new ones
    n_actions: int
    aspiration: float

    @method
    def act(self):
        return self.choice[0]

    @method
    def observe(self, action, percept, reward):  # what was played, the other's action, 0 to 1
        if reward < self.aspiration:
            self.choice[0] = below(self.stream, self.n_actions)


def build(seat, stream, aspiration=0.5):  # set it as in NAME:aspiration=0.3
    return Agent(stream, cell(0), seat.n_actions, aspiration)
