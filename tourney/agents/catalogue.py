"""From a spec to an entrant."""

from typing import NamedTuple

# Defining a named competitor is what lists it.
from tourney.agents import (  # noqa: F401
    aimu,
    aiqi,
    aixi,
    aixi_mdp,
    bayesexp,
    inq,
    mc_aixi,
    memoryless,
    q_learning,
    seekers,
    self_aixi,
    thompson,
    two_action,
)
from tourney.agents.automaton import FixedStrategy
from tourney.agents.competitor import Competitor
from tourney.agents.python_file import read_python_agent
from tourney.core.errors import InputError, concerning
from tourney.core.parameters import define
from tourney.core.specs import parse_spec
from tourney.core.user_code import UserCode

AGENTS = dict(
    sorted(
        Competitor.by_name().items(), key=lambda item: (issubclass(item[1], FixedStrategy), item[0])
    )
)


class Entrant(NamedTuple):
    label: str  # what tables call it
    competitor: Competitor


def load_entrant(text: str) -> Entrant:
    spec = parse_spec(text)
    label = spec.arguments.pop("label", text.strip())
    if spec.path:
        if spec.path.suffix.lower() != ".py":
            raise InputError(f"{spec.path}: an agent file ends in .py")
        code = UserCode.from_file(spec.path)
        with concerning(spec.path):
            return Entrant(label, read_python_agent(code, spec.arguments))
    return Entrant(label, define(spec, AGENTS, "agent"))
