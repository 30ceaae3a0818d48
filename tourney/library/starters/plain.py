class Agent:
    """Keeps its action while that pays at least `aspiration`, and otherwise tries any."""

    def __init__(self, seat, rng, aspiration=0.5):  # set it as in NAME:aspiration=0.3
        self.n_actions, self.rng, self.aspiration = seat.n_actions, rng, aspiration
        self.choice = 0  # actions count from 0; keep all state in self

    def act(self):
        return self.choice

    def observe(self, action, percept, reward):  # what was played, the other's action, 0 to 1
        if reward < self.aspiration:
            self.choice = self.rng.integers(self.n_actions)
