class Bandit:
    """Takes the action with the best mean reward so far, and so never learns reciprocity."""

    def __init__(self, seat, rng, tau=0.02):
        self.rng, self.tau = rng, tau
        self.tries = [1] * seat.n_actions
        self.means = [1.0] * seat.n_actions

    def act(self):
        if self.rng.random() < self.tau:
            return self.rng.integers(len(self.means))
        return self.means.index(max(self.means))

    def observe(self, action, percept, reward):
        self.tries[action] += 1
        self.means[action] += (reward - self.means[action]) / self.tries[action]
