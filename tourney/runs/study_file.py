"""Studies in TOML. Each [[part]] is a tournament, which takes what it leaves out from the top."""

import dataclasses
import math
import shlex
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from tourney.core.errors import InputError, concerning
from tourney.core.files import beside, read_user_file
from tourney.core.limits import Limits
from tourney.core.parameters import Flag
from tourney.core.specs import Spec, look_up, normal, parse_spec, printable, suggestion
from tourney.core.toml import Table, entries, named, read_toml, spelt, value_in
from tourney.games.catalogue import load_environment, load_game
from tourney.runs.round_robin import count_seatings, plan_round_robin
from tourney.runs.settings import GAME_SETTINGS, SOLO_SETTINGS, Heading, Settings
from tourney.runs.solo import plan_environments
from tourney.runs.study import Study
from tourney.runs.tournament import Tournament, check_size, refuse_repeats

MAX_TOURNAMENTS = 1000
_SETTINGS = {field.name: field.name for field in dataclasses.fields(Settings)}
_KEYS = ("name", "agents", "games", "environments", "self_play", "sweep", *_SETTINGS)
_FOREIGN = {"games": set(SOLO_SETTINGS), "environments": {*GAME_SETTINGS, "self_play"}}


def read_study(path: Path, quick: bool, limits: Limits) -> Study:
    top = read_toml(path, (), (*_KEYS, "about", "part"))
    with concerning(path), beside(path):
        name, about = printable(top.pop("name", path.stem), "name"), top.pop("about", "")
        heading = Heading(name, spelt(about, "about"), read_user_file(path), path.stem)
        series = [*_all_series(top, quick)]
        refuse_repeats("two parts are called", [each.title for each in series], "rename it")
        if (count := sum(each.n_points for each in series)) > MAX_TOURNAMENTS:
            raise InputError(
                f"its sweeps make {count:,} tournaments, over the limit of {MAX_TOURNAMENTS:,}; "
                "use fewer values"
            )
        sizes = [each.size() for each in series]
        check_size(sum(size[0] for size in sizes), sum(size[1] for size in sizes))
        parts = [plan for each in series for plan in each.plans(quick, limits)]
    return Study(parts, shlex.join(["tourney", "run", str(path), *["--quick"] * quick]), heading)


@dataclass(frozen=True)
class _Series:
    """The tournaments of one part, in its games or its environments, at each point of its sweep."""

    title: str
    kind: str
    agents: list[Spec]
    arenas: list[Spec]
    settings: dict[str, str]
    sweep: dict[str, list[str]]
    self_play: bool

    @property
    def n_points(self) -> int:
        return math.prod(map(len, self.sweep.values()))

    def points(self) -> Iterator[dict[str, str]]:
        for values in product(*self.sweep.values()):
            yield dict(zip(self.sweep, values, strict=True))

    def settings_at(self, point: dict[str, str]) -> Settings:
        return Settings.from_arguments(
            self.settings | {k: v for k, v in point.items() if k in _SETTINGS}
        )

    def size(self) -> tuple[int, int]:
        """Its seatings and matches."""
        with concerning(self.title):
            seatings = len(self.agents) * len(self.arenas)
            if self.kind == "games":
                games = [*map(load_game, self.arenas)]
                seatings = count_seatings(len(self.agents), games, self.self_play)
            seeds = sum(self.settings_at(point).seeds for point in self.points())
        return seatings * self.n_points, seatings * seeds

    def plans(self, quick: bool, limits: Limits) -> Iterator[Tournament]:
        with concerning(self.title):
            labelled = [*map(self._with_its_name, self.arenas)]
            for point in self.points():
                agents = [_swept(spec, point) for spec in self.agents]
                arenas = [*map(_swept, labelled, [point] * len(labelled), self.arenas)]
                common = agents, arenas, self.settings_at(point), quick, limits
                if self.kind == "games":
                    plan = plan_round_robin(*common, self.self_play)
                else:
                    plan = plan_environments(*common)
                yield replace(plan, title=self.title, point=point)

    def _with_its_name(self, spec: Spec) -> Spec:
        """So that it is called the same at every point."""
        name = load_game(spec).name if self.kind == "games" else load_environment(spec).title
        return spec._replace(arguments={"label": name} | spec.arguments)


def _answers_to(spec: Spec, key: str) -> bool:
    """Whether a sweep's OWNER.PARAMETER is this spec's: by its label, or else its name."""
    names = [spec.label] if "label" in spec.arguments else [spec.text, spec.name]
    names += [spec.path.stem] if spec.path and "label" not in spec.arguments else []
    return normal(key.rpartition(".")[0]) in map(normal, names)


def _swept(spec: Spec, point: dict[str, str], as_typed: Spec | None = None) -> Spec:
    arguments = dict(spec.arguments)
    for key, value in point.items():
        if _answers_to(as_typed or spec, key):
            if (parameter := normal(key.rpartition(".")[2])) in arguments:
                raise InputError(f"{spec.text} sets {parameter}, which is swept too; drop one")
            arguments[parameter] = value
    return spec._replace(arguments=arguments)


def _all_series(top: Table, quick: bool) -> Iterator[_Series]:
    parts = top.pop("part", [{}])
    if not isinstance(parts, list) or not 1 <= len(parts) <= MAX_TOURNAMENTS:
        raise InputError(f"begin each of up to {MAX_TOURNAMENTS:,} parts with [[part]]")
    used: set[str] = set()
    for number, part in enumerate(parts, start=1):
        with concerning(f"part {number}") if part else nullcontext():
            own = entries(part, (), _KEYS)
            name = printable(own.pop("name", f"part {number}"), "name") if part else ""
            # A part that names where it plays does not also play where the top says.
            replaced = _FOREIGN.keys() if own.keys() & _FOREIGN.keys() else ()
            table = {k: v for k, v in top.items() if k not in replaced} | own
            kinds = [kind for kind in _FOREIGN if kind in table]
            if not kinds or "agents" not in table:
                raise InputError("it needs agents, and games or environments")
            series = [_series(table, kind, name, len(kinds) > 1, quick) for kind in kinds]
            usable = set(table) - set.intersection(*(_FOREIGN[kind] for kind in kinds))
            _refuse_unused(set(own) - usable)
            used |= usable
            for key in _sweep(table.get("sweep", {})).keys() - {k for s in series for k in s.sweep}:
                owners = [spec.label for s in series for spec in (*s.agents, *s.arenas)]
                hint = suggestion(key.rpartition(".")[0], owners) if "." in key else "drop it"
                raise InputError(f"the sweep of {key} applies to nothing here; {hint}")
        yield from series
    _refuse_unused(set(top) - used - _FOREIGN.keys())


def _refuse_unused(keys: set[str]) -> None:
    for key in sorted(keys):
        kind = "games" if key in _FOREIGN["environments"] else "environments"
        raise InputError(f"{key} is only for {kind}, and none are named")


def _series(table: Table, kind: str, name: str, says_kind: bool, quick: bool) -> _Series:
    agents, arenas = _specs(table["agents"], "agents"), _specs(table[kind], kind)
    applying = _SETTINGS.keys() - _FOREIGN[kind]
    settings = {key: spelt(value, key) for key, value in table.items() if key in applying}
    sweep = {
        key: values
        for key, values in _sweep(table.get("sweep", {})).items()
        if key in applying or any(_answers_to(spec, key) for spec in (*agents, *arenas))
    }
    if quick:
        settings = {key: text for key, text in settings.items() if key != "budget"} | {"seeds": "1"}
        if "steps" in settings:
            settings["steps"] = str(max(Settings.from_arguments(settings).steps // 5, 1))
    title = f"{name}, {kind}" if name and says_kind else name or kind
    self_play = value_in(Flag(), "self_play", table.get("self_play", False))
    return _Series(title, kind, agents, arenas, settings, sweep, self_play)


def _specs(listed: Any, what: str) -> list[Spec]:
    texts = [listed] if isinstance(listed, str) else listed
    if not isinstance(texts, list) or not texts or not all(isinstance(t, str) for t in texts):
        raise InputError(f"{what} must be a list of specs in quotes, not {listed!r:.40}")
    return [*map(parse_spec, texts)]


def _sweep(table: Any, owner: str = "") -> dict[str, list[str]]:
    """TOML reads `aiqi.tau = […]` as a table within a table."""
    sweep: dict[str, list[str]] = {}
    for key, values in named(table, "sweep").items():
        key = owner + key
        if isinstance(values, dict):
            sweep |= _sweep(values, f"{key}.")
            continue
        if not isinstance(values, list) or not values:
            raise InputError(f"the sweep of {key} must be a list of values, not {values!r:.40}")
        texts = [spelt(value, f"a value of {key}") for value in values]
        refuse_repeats(f"the sweep of {key} has twice", texts, "change it")
        sweep[key if "." in key else look_up(key, _SETTINGS, "setting")] = texts
    return sweep
