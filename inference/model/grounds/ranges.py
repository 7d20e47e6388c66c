"""How far an untagged colony's animals range, judging by the differences between the tagged colonies."""

from dataclasses import dataclass

import numpy as np

USUAL_SPREAD = 0.3  # of the logarithm of range, between the colonies of a species
USUAL_COLONIES = 2  # That counts for this many tagged colonies, beyond the first.
SHRINKING_ANIMALS = 2  # A colony with this many tagged animals keeps half of its difference from the others.
USUAL_POWER = 0.5  # of size, by which range grows (Wakefield et al. 2013). A fitted power is shrunk towards it,
POWER_SPREAD = 0.25  # by a normal prior.
MOST_SIZE_FACTOR = 3  # No colony's size makes its range more than this many times longer or shorter.


@dataclass(frozen=True, eq=False)
class Ranges:
    """By tagged colony: the mean logarithm of its trips' ranges, its tagged animals, and the logarithm of its size.

    Sizes that are not known are NaN.
    """

    log_ranges: np.ndarray
    animals: np.ndarray
    log_sizes: np.ndarray

    @property
    def fitted_power(self) -> float:
        sizes = self.log_sizes - self.log_sizes.mean()
        prior_weight = (USUAL_SPREAD / POWER_SPREAD) ** 2
        power = (sizes @ self.log_ranges + prior_weight * USUAL_POWER) / (sizes @ sizes + prior_weight)
        return float(np.clip(power, 0, 1))

    def size_factor(self, size: float, power: float) -> float:
        """The range of a colony of some size, as a multiple of the usual one."""
        factor = np.exp(power * (np.log(size) - np.average(self.log_sizes, weights=self._reliability)))
        return float(np.clip(factor, 1 / MOST_SIZE_FACTOR, MOST_SIZE_FACTOR))

    @property
    def log_offsets(self) -> np.ndarray:
        """By tagged colony, what takes its trips to the range of the usual colony."""
        return self._reliability * (np.average(self.log_ranges, weights=self._reliability) - self.log_ranges)

    def spread(self, power: float) -> float:
        """The standard deviation of the logarithm of a new colony's range, about what its size predicts."""
        colonies = len(self.log_ranges)
        residuals = self.log_ranges - power * self.log_sizes if power else self.log_ranges
        squares = USUAL_COLONIES * USUAL_SPREAD**2 + colonies * residuals.var()
        return float(np.sqrt(squares / (USUAL_COLONIES + colonies - 1) * (1 + 1 / colonies)))

    @property
    def _reliability(self) -> np.ndarray:
        return self.animals / (self.animals + SHRINKING_ANIMALS)
