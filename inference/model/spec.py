"""The description of a model: its states, its switches and the terms that act on them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from pydantic import PositiveFloat, model_validator

from haulout.errors import HauloutError, unknown
from haulout.support.settings import Settings, merged, read_toml

PRESETS = Path(__file__).parent / "presets"
MOST_STATES = 12


class State(Settings):
    """The terms of one state: directions that steer it, covariates on its mean step and on each switch out of it."""

    heading: list[str] = ["persistence", "turn"]
    step: list[str] = []
    to: dict[str, list[str]] = {}


class Spec(Settings):
    """A model before fitting.

    Attributes
    ----------
    start, end
        The state in which a trip leaves the colony, and that in which a trip that returned must end.
    slow_to_fast
        States in rising order of mean step, which ties their names to their meaning.
    known
        A track column that holds states known in advance, or "partial-sum" for that classifier's labels.
    fixed
        Coefficients to hold at given values, by name.
    shrinkage
        The standard deviation of a normal prior on each covariate's effect per standard deviation.
    """

    name: str = "custom"
    states: dict[str, State]
    start: str | None = None
    end: str | None = None
    slow_to_fast: list[str] = []
    known: str | None = None
    fixed: dict[str, float] = {}
    shrinkage: PositiveFloat | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 1 <= len(self.states) <= MOST_STATES:
            raise HauloutError(f"A model has from 1 to {MOST_STATES} states.")
        for name, state in self.states.items():
            if not re.fullmatch(r"[A-Za-z][\w-]*", name):
                raise HauloutError(f"The state name '{name}' must be one word that starts with a letter.")
            if name in state.to:
                raise HauloutError(f"'{name}' cannot switch to itself. Staying is always allowed.")
            if any(len(set(terms)) < len(terms) for terms in (state.heading, state.step, *state.to.values())):
                raise HauloutError(f"'{name}' lists a term twice.")
        for named in [self.start, self.end, *self.slow_to_fast, *(to for _, to in self.switches)]:
            if named is not None and named not in self.states:
                raise unknown("state", named, self.states)
        return self

    @classmethod
    def of(cls, source: Any) -> "Spec":
        """A model from a preset's name, a TOML file or a dictionary. `base` names a preset to start from."""
        return (
            source
            if isinstance(source, Spec)
            else cls.parse(_values(source), "The model" if isinstance(source, dict) else source)
        )

    @property
    def switches(self) -> list[tuple[str, str]]:
        return [(name, target) for name, state in self.states.items() for target in state.to]

    @property
    def covariates(self) -> list[str]:
        lists = (terms for state in self.states.values() for terms in (state.step, *state.to.values()))
        return list(dict.fromkeys(term for terms in lists for term in terms))

    @property
    def directions(self) -> list[str]:
        return list(dict.fromkeys(term for state in self.states.values() for term in state.heading))

    @property
    def forage(self) -> str | None:
        """The state that counts as foraging: the one so named, or else the slowest."""
        return "forage" if "forage" in self.states else next(iter(self.slow_to_fast), None)

    def uses(self, name: str) -> bool:
        return any(split_term(term)[1] == name for term in self.covariates + self.directions)

    def without(self, covariate: str) -> "Spec":
        """The model with a covariate taken off every switch."""
        return self._with_switches(lambda _, terms: [term for term in terms if term != covariate])

    def _with_switches(self, change: Callable[[tuple[str, str], list[str]], list[str]]) -> "Spec":
        states = {n: s.changed(to={to: change((n, to), on) for to, on in s.to.items()}) for n, s in self.states.items()}
        return self.changed(states=states)

    def with_layers(self, names: list[str]) -> "Spec":
        """Let each layer that no term uses act on the switches into and out of foraging."""
        idle = [name for name in names if not self.uses(name)]
        recurring = {name for name, state in self.states.items() if state.to}
        spec = self._with_switches(lambda ends, terms: terms + idle * (self.forage in ends and ends[1] in recurring))
        if idle and not spec.uses(idle[0]):
            raise HauloutError(f"The model does not use the layer '{idle[0]}'. Add it to a switch, step or heading.")
        return spec


def split_term(term: str) -> tuple[str, str]:
    """A term's function and what it is applied to: "log(days)" gives ("log", "days")."""
    applied = re.fullmatch(r"(log|near|up|toward)\(\s*(.+?)\s*\)", term)
    return (applied[1], applied[2]) if applied else ("", term)


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def _values(source: Any) -> dict[str, Any]:
    if isinstance(source, dict):
        values = {"name": "custom"} | source
    else:
        path = (
            PRESETS / f"{source.lower()}.toml"
            if isinstance(source, str) and source.lower() in preset_names()
            else Path(source)
        )
        if not path.suffix and not path.exists():
            raise unknown("model", source, preset_names())
        values = {"name": path.stem} | read_toml(path)
    if (base := values.pop("base", None)) is None:
        return values
    if base not in preset_names():
        raise unknown("base model", base, preset_names())
    return merged(_values(base), values)
