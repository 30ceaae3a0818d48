"""The one match loop: N seats, any world, any agents."""

from typing import NamedTuple

from tourney.core.arrays import Floats, Ints
from tourney.core.jit import entry
from tourney.core.native import call
from tourney.core.streams import Stream
from tourney.games.noise import carried_out

STATE, ACT, OBSERVE = range(3)  # the addresses in a row of `agents`
ILLEGAL = -1  # the outcome of a step that an illegal action ended


class Trace(NamedTuple):
    """A stretch of play: all that measuring is ever shown."""

    chosen: Ints  # (steps, seats), before noise
    outcomes: Ints  # (steps,)


@entry
def play_steps(
    world_state: int,
    world_step: int,
    n_actions: Ints,
    percepts: Ints,
    rewards: Floats,
    noise: float,
    noise_stream: Stream,
    played: Ints,
    agents: Ints,
    chosen: Ints,
    outcomes: Ints,
) -> int:
    """Fill `chosen` and `outcomes`, stopping early if an agent needs room. Returns the steps."""
    for step in range(len(outcomes)):
        joint_action = 0
        for seat in range(len(agents)):
            action = call(agents[seat, ACT], (agents[seat, STATE],))
            chosen[step, seat] = action
            if not 0 <= action < n_actions[seat]:
                outcomes[step] = ILLEGAL
                return step + 1
            played[seat] = carried_out(noise_stream, action, n_actions[seat], noise)
            joint_action = joint_action * n_actions[seat] + played[seat]
        outcome = call(world_step, (world_state, joint_action))
        outcomes[step] = outcome
        full = 0
        for seat in range(len(agents)):
            seen = (
                agents[seat, STATE],
                played[seat],
                percepts[outcome, seat],
                rewards[outcome, seat],
            )
            full |= call(agents[seat, OBSERVE], seen)
        if full:
            return step + 1
    return len(outcomes)
