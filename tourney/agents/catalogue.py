"""From a spec to an entrant."""

from typing import NamedTuple

# Defining a named competitor is what lists it.
from tourney.agents import aiqi, mc_aixi, memoryless, q_learning, two_action  # noqa: F401
from tourney.agents.competitor import Competitor
from tourney.agents.python_file import read_python_agent
from tourney.core.errors import InputError, concerning
from tourney.core.files import read_user_file
from tourney.core.specs import look_up, parse_spec

AGENTS = Competitor.by_name()


class Entrant(NamedTuple):
    label: str  # what tables call it
    competitor: Competitor


def load_entrant(text: str) -> Entrant:
    spec = parse_spec(text)
    label = spec.arguments.pop("label", text.strip())
    if spec.path:
        if spec.path.suffix.lower() != ".py":
            raise InputError(f"{spec.path}: an agent file ends in .py")
        code = read_user_file(spec.path)
        with concerning(spec.path):
            return Entrant(label, read_python_agent(spec.path, code, spec.arguments))
    definition = look_up(spec.name, AGENTS, "agent")
    with concerning(definition.name):
        return Entrant(label, definition.from_arguments(spec.arguments))
