"""Habitat: a blurred trip is the likelier, the more its surroundings are like those that the tagged trip met."""

import numpy as np
from pydantic import Field, NonNegativeFloat

from haulout.support.settings import Settings

POINTS = 12  # at which a trip's habitat is read


class Liking(Settings):
    """How closely trips keep to a layer's values.

    Attributes
    ----------
    below, above
        The logarithm of a blurred trip's weight falls by this much for each unit by which its points, on average, lie
        below or above those of the tagged trip.
    met
        For each tagged trip, the layer at each of its points; None where it had no value.
    """

    below: NonNegativeFloat = 0
    above: NonNegativeFloat = 0
    met: list[list[float | None]] = Field(repr=False)

    @classmethod
    def of(cls, values: np.ndarray) -> "Liking":
        """No liking yet, for a layer that had these values by (trip, point)."""
        return cls(met=[[None if np.isnan(value) else float(f"{value:.7g}") for value in row] for row in values])

    @property
    def values(self) -> np.ndarray:
        return np.array(self.met, float)


def mismatches(liking: Liking, values: np.ndarray) -> np.ndarray:
    """By (trip, candidate, below or above), how far a layer lies from the values that the trip met, on average.

    `values` are by (trip, candidate, point). A candidate at none of whose points the layer has a value is as bad as
    the worst of its trip's others: nothing shows that the habitat is there.
    """
    excess = (values - liking.values[:, None]).astype("f4")
    sums = np.dstack([np.einsum("tcp->tc", np.fmax(side, 0)) for side in (-excess, excess)])
    with np.errstate(invalid="ignore"):
        means = sums / np.einsum("tcp->tc", np.isfinite(excess), dtype="f4")[..., None]
    worst = np.fmax.reduce(means, axis=1, keepdims=True, initial=0)
    return np.where(np.isnan(means), worst, means).astype("f4")


def strengths(habitat: dict[str, Liking]) -> list[float]:
    """Each liking's `below` and `above`, one after another."""
    return [strength for liking in habitat.values() for strength in (liking.below, liking.above)]


def with_strengths(habitat: dict[str, Liking], values: list[float]) -> dict[str, Liking]:
    sides = zip(habitat.items(), values[::2], values[1::2], strict=True)
    return {layer: liking.changed(below=below, above=above) for (layer, liking), below, above in sides}
