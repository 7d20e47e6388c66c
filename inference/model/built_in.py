"""The two kinds of built-in term. Each module of `terms/` lists some of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from haulout.inference.model.pose import Environment, Pose

Vector = tuple[float, float]  # east, north


@dataclass(frozen=True)
class Covariate:
    """A number that can act on a mean step or on a switch.

    Attributes
    ----------
    name, label
        What a model calls it, and what the axis of a plot does.
    measure
        Its value, as an `@inlined` function. It gives NaN if it needs a position and the fix has none.
    period
        For a cycle, its length in the label's unit. `measure` then counts whole cycles, and the model gets their
        cosine and sine.
    grows_by
        For a covariate that starts each trip at zero, what a step adds to it. One step is added before its logarithm
        is taken, and the search for a fit starts by supposing that it hastens a switch.
    """

    name: str
    label: str
    measure: Callable[[Pose, Environment], float]
    period: float | None = None
    grows_by: Literal["km", "days"] | None = None


@dataclass(frozen=True)
class Direction:
    """A pull on an animal's heading.

    Attributes
    ----------
    pull
        A vector at most 1 long, as an `@inlined` function.
    only_attracts
        Whether its weight is kept from going below zero.
    """

    name: str
    pull: Callable[[Pose, Environment], Vector]
    only_attracts: bool = False
