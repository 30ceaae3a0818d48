"""MC-AIXI(FAC-CTW) (Veness et al. 2011): ρUCT over a factored context-tree model."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from tourney.agents.competitor import Competitor
from tourney.agents.exploration import Exploration, explore_parameter, tau_parameter
from tourney.core.arrays import Ints, cell
from tourney.core.contracts import Seat
from tourney.core.discount import effective_horizon
from tourney.core.errors import InputError
from tourney.core.jit import method
from tourney.core.parameters import Real, Whole, parameter
from tourney.core.streams import Stream, below
from tourney.models.ctw import MAX_DEPTH
from tourney.models.factored import FactoredCTW, bits_for
from tourney.planning.uct import RhoUCT

MAX_SEARCH_TREE = 20_000_000  # simulations × actions


class MCAIXIAgent(NamedTuple):
    stream: Stream
    exploration: Exploration
    model: FactoredCTW
    search: RhoUCT
    age: Ints  # (1,)

    @method
    def act(self) -> int:
        if self.exploration.strikes(self.stream, self.age[0]):
            return below(self.stream, len(self.search.q))
        return self.search.plan(self.model, self.stream)

    @method
    def observe(self, action: int, percept: int, reward: float) -> None:
        self.model.update(action, percept, reward)
        self.age[0] += 1

    @method
    def is_full(self) -> bool:
        return self.model.is_full()

    def grown(self) -> "MCAIXIAgent":
        return self._replace(model=self.model.grown())


@dataclass(frozen=True)
class MCAIXI(Competitor):
    """Model-based: learns a context-tree mixture of environments and searches it by ρUCT.

    It approximates AIXI with prediction suffix trees in the place of all programs, and sampling
    to a short horizon in the place of expectimax. Rewards in the search are discounted by γ.
    """

    name = "mc-aixi"
    family = "universal agent"
    source = "Veness, Ng, Hutter, Uther & Silver 2011, A Monte-Carlo AIXI approximation"
    depth: int = parameter(
        None, Whole(0, MAX_DEPTH), "context bits; by default the action and the two steps before it"
    )
    horizon: int = parameter(
        None, Whole(1, 1000), "steps searched; by default γ^horizon ≤ 0.45, but from 2 to 8"
    )
    simulations: int = parameter(
        None, Whole(1, 1_000_000), "for each step; by default 8 × horizon × actions"
    )
    ucb: float = parameter(0.5, Real(0, 100), "C, the weight of the search's exploration bonus")
    tau: float = tau_parameter(0.0)
    explore: float = explore_parameter(100.0)

    def resolved(self, seat: Seat) -> Self:
        action_bits = bits_for(seat.n_actions)
        chosen = self.filled(
            depth=action_bits + 2 * (action_bits + bits_for(seat.n_percepts)),
            horizon=min(max(effective_horizon(seat.gamma, 0.45), 2), 8),
        )
        chosen = chosen.filled(simulations=8 * chosen.horizon * seat.n_actions)
        if chosen.simulations * seat.n_actions > MAX_SEARCH_TREE:
            raise InputError(
                f"simulations × actions is over {MAX_SEARCH_TREE:,}; lower simulations"
            )
        return chosen

    def build(self, seat: Seat, stream: Stream) -> MCAIXIAgent:
        model = FactoredCTW.empty(seat.n_actions, seat.n_percepts, self.depth, self.horizon)
        search = RhoUCT.empty(seat.n_actions, seat.gamma, self.horizon, self.simulations, self.ucb)
        return MCAIXIAgent(stream, Exploration(self.tau, self.explore), model, search, cell())

    def step_seconds(self, seat: Seat) -> float:
        per_percept = 3e-8 + 8e-9 * bits_for(seat.n_percepts) * min(self.depth, 16)
        return self.simulations * self.horizon * per_percept
