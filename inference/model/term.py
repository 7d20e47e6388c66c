"""A term as a model spells it, such as `log(days)`. This is the one place where that spelling is made and parsed."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from haulout.inference.model.built_in import Covariate
from haulout.inference.model.terms import COVARIATES, DIRECTIONS

COAST = "coast"  # the layer that every model has
NEAR_COAST = f"near({COAST})"
BUILT_IN = {*COVARIATES, *DIRECTIONS, COAST}
LAYER_DIRECTIONS = ("up", "toward")
WAVES = ("cos", "sin")
IDENTIFIERS = ("animal_id", "trip_id")  # They are names, however they are spelt.


def level_name(value: float | str) -> str:
    """A value as a level of a category. Letter case makes no new level, and nor does the ".0" of a whole number."""
    return f"{value:.15g}" if isinstance(value, float) else str(value).casefold()


@dataclass(frozen=True)
class Term:
    """A function, if any, of a subject, which is a built-in term, a layer or a track column.

    A cycle or a category expands into several terms, each of which is one column of numbers: `hour` into `hour.cos`
    and `hour.sin`, and `sex` into `sex=male`.
    """

    name: str
    subject: str
    function: str = ""
    level: str | None = None
    is_category: bool = False  # even if its values are numbers

    @classmethod
    def parse(cls, name: str) -> "Term":
        if applied := re.fullmatch(r"(log|near|up|toward)\(\s*(.+?)\s*\)", name):
            return cls(name, subject=applied[2], function=applied[1])
        if coded := re.fullmatch(r"category\(\s*(.+?)\s*\)", name):
            return cls(name, subject=coded[1], is_category=True)
        subject, _, wave = name.rpartition(".")
        if wave in WAVES and cls(subject, subject).period:
            return cls(name, subject, function=wave)
        return cls(name, name, is_category=name in IDENTIFIERS)

    @property
    def covariate(self) -> Covariate | None:
        """The built-in covariate that it is about, if it is about one."""
        return COVARIATES.get(self.subject)

    @property
    def period(self) -> float | None:
        return self.covariate.period if self.covariate else None

    @property
    def label(self) -> str:
        """For the axis of a plot."""
        if self.name == NEAR_COAST:
            return "Nearness to another shore (1 at it)"
        return self.covariate.label if self.covariate and not self.function else self.name

    def is_track_column(self, layers: Collection[str]) -> bool:
        return self.subject not in BUILT_IN and self.subject not in layers

    def at_level(self, level: str) -> "Term":
        """The indicator of one level of a category."""
        return Term(f"{self.name}={level}", self.subject, level=level)

    def expand(self, fitted: Iterable[str] = ()) -> list["Term"]:
        """Its columns of numbers. The levels of a category are found among the names of the `fitted` ones."""
        if self.period and not self.function:
            return [Term(f"{self.name}.{wave}", self.subject, function=wave) for wave in WAVES]
        prefix = self.at_level("").name
        return [self.at_level(name.removeprefix(prefix)) for name in fitted if name.startswith(prefix)] or [self]
