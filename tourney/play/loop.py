"""The one match loop: N seats, any world, any agents."""

from typing import Any, NamedTuple

import numpy as np

from tourney.core.arrays import Floats, Ints
from tourney.core.contracts import ENDED
from tourney.core.jit import entry, kernel
from tourney.core.native import call
from tourney.core.streams import Stream
from tourney.games.noise import carried_out

# A row of `agents` holds three addresses. The first also has a mark, step × seats + seat, which
# says who raised an exception and shows that the loop is getting on.
STATE, ACT, OBSERVE, MARK = range(4)
ILLEGAL = -2  # the outcome of a step that an illegal action ended


class Trace(NamedTuple):
    """A stretch of play: all that measuring is ever shown."""

    chosen: Ints  # (steps, seats), before noise
    outcomes: Ints  # (steps,)


@entry
def play_steps(
    world_state: int,
    world_step: int,
    n_actions: Ints,
    actions: Ints,
    percepts: Ints,
    rewards: Floats,
    noise: float,
    noise_stream: Stream,
    agents: Ints,
    chosen: Ints,
    outcomes: Ints,
) -> int:
    """Fill `chosen` and `outcomes`, or stop at the end or for room. Returns the steps."""
    for step in range(len(outcomes)):
        joint_action = 0
        for seat in range(len(agents)):
            action = _call(agents, step, seat, ACT, ())
            chosen[step, seat] = action
            if not 0 <= action < n_actions[seat]:
                outcomes[step] = ILLEGAL
                return step + 1
            played = carried_out(noise_stream, action, n_actions[seat], noise)
            joint_action = joint_action * n_actions[seat] + played
        outcome = outcomes[step] = call(world_step, (world_state, joint_action))
        if outcome == ENDED or _tell(actions, percepts, rewards, agents, step, outcome):
            return step + 1
    return len(outcomes)


@entry
def tell_steps(actions: Ints, percepts: Ints, rewards: Floats, agents: Ints, outcomes: Ints) -> int:
    """Show the agents a history that others made, or stop for room. Returns the steps."""
    for step in range(len(outcomes)):
        if _tell(actions, percepts, rewards, agents, step, outcomes[step]):
            return step + 1
    return len(outcomes)


@kernel
def _tell(
    actions: Ints, percepts: Ints, rewards: Floats, agents: Ints, step: int, outcome: int
) -> int:
    """Whether any agent now needs room."""
    full = 0
    for seat in range(len(agents)):
        at = np.uint64(outcome), seat
        full |= _call(agents, step, seat, OBSERVE, (actions[at], percepts[at], rewards[at]))
    return full


@kernel
def _call(agents: Ints, step: int, seat: int, function: int, arguments: tuple[Any, ...]) -> int:
    agents[0, MARK] = step * len(agents) + seat
    result = call(agents[seat, function], (agents[seat, STATE],) + arguments)  # noqa: RUF005
    return int(result)
