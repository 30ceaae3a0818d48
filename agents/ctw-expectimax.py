"""MC-AIXI's model under exact expectimax: a compiled agent made only of the package's parts."""

from tourney import kit


def build(seat, stream, depth=5, horizon=3, explore=100.0):
    model = kit.FactoredCTW.empty(seat.n_actions, seat.n_percepts, depth, horizon)
    rewards = kit.Sum.of_rewards(kit.Discount(kit.GEOMETRIC, seat.gamma), horizon)
    planner = kit.Expectimax.empty(seat.n_actions, model.width, horizon, budget=100_000)
    pursuit = kit.Pursuit(rewards, planner, horizon)
    return kit.PlanningAgent.of(stream, model, pursuit, exploration=kit.Exploration.of(0, explore))
