"""The rival maps, which smooth the fixes and need no movement model. Each is given the width that scores best."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from haulout.scenarios.validation.scoring import ALL_YEAR, Scorer
from haulout.support.threads import in_threads

BANDWIDTHS = 2 ** np.arange(-2, 5.6, 0.25)  # in blocks
POWERS = (0.5, 1)  # of the distance from the colony, by which an adaptive kernel's width grows
SEA_RANGES = 1.6  # A rival's map is cut to the sea within this many times the farthest fix,
FARTHEST_RANGES = 3.3  # so no distance between two blocks passes this many.
BINS_IN_BLOCK = 8  # of distance, in which the sea round each block is added up
LEAST_EXPONENT = -60  # A kernel's tail is held here, since subnormal numbers are very slow.
BLOCKS_AT_ONCE = 1024  # in drawing a whole map

Distances = Callable[[np.ndarray, np.ndarray], np.ndarray]  # in km, from some blocks to others


class Width(NamedTuple):
    """A kernel's standard deviation at the fixes' median distance from the colony, and the power by which it grows."""

    km: float
    power: float


@dataclass(frozen=True)
class Rival:
    """A rival's scores at its best width, by (animal, all year or by month)."""

    scores: np.ndarray
    width: Width


@dataclass(frozen=True, eq=False)
class Smoother:
    """Gaussian kernels on the blocks that hold fixes, cut to the sea. `thinning` multiplies each block's density."""

    scorer: Scorer
    distances: Distances
    thinning: np.ndarray
    threads: int | None = 1

    @classmethod
    def over_space(cls, scorer: Scorer, threads: int | None = 1) -> "Smoother":
        return cls(scorer, scorer.blocks.km_apart, np.ones(len(scorer.blocks.area)), threads)

    @classmethod
    def over_distance(cls, scorer: Scorer, threads: int | None = 1) -> "Smoother":
        """Kernels on distance from the colony alone, spread evenly over the sea at each distance."""
        blocks = scorer.blocks
        block_km2 = blocks.area.max()
        ring = (blocks.colony_km / np.sqrt(block_km2)).astype(int)
        ring_km2 = np.maximum(np.bincount(ring, blocks.sea_km2), block_km2)
        return cls(scorer, blocks.km_further_out, 1 / ring_km2[ring], threads)

    def fixed(self) -> Rival:
        return self._best([Width(km, 0) for km in self._block_km * BANDWIDTHS])

    def adaptive(self) -> Rival:
        return self._best([Width(km, power) for power in POWERS for km in self._block_km * BANDWIDTHS])

    def density(self, width: Width) -> np.ndarray:
        """By block, the map of all the animals: the share of time per km²."""
        blocks = self.scorer.blocks
        widths_km = self._widths_km(width)
        weights = (self._held_out[..., ALL_YEAR].sum(axis=1) / widths_km**2).astype("f4")
        density = np.zeros(len(blocks.area))
        for some in np.array_split(self._sea, len(self._sea) // BLOCKS_AT_ONCE + 1):
            density[some] = _gaussian(np.square(self.distances(some, self._used), dtype="f4"), widths_km) @ weights
        density *= blocks.sea_share * self.thinning
        return density / (density @ blocks.area)

    def _best(self, widths: list[Width]) -> Rival:
        scorer = self.scorer
        used = self._used
        where = np.searchsorted(used, scorer.block)
        training = self._training()
        squared_km = np.square(self.distances(used, used), dtype="f4")
        squared_bins_km = np.square(np.arange(self._sea_by_distance.shape[1]) * self._bin_km, dtype="f4")

        def score(width: Width) -> np.ndarray:
            widths_km = self._widths_km(width)
            weights = (training.reshape(len(used), -1) / widths_km[:, None] ** 2).astype("f4")
            mass = (self._sea_by_distance * _gaussian(squared_bins_km, widths_km[:, None])).sum(axis=1)
            density = _gaussian(squared_km, widths_km) @ weights / (mass @ weights)
            density = (density * (scorer.blocks.sea_share * self.thinning)[used, None]).reshape(training.shape)
            prediction = np.column_stack([density[where, scorer.fold, period] for period in (ALL_YEAR, scorer.month)])
            return scorer.scores(prediction)

        scores = in_threads(score, widths, self.threads)
        yearly, monthly = np.mean(scores, axis=1).argmax(axis=0)
        return Rival(np.column_stack([scores[yearly][:, 0], scores[monthly][:, 1]]), widths[yearly])

    def _widths_km(self, width: Width) -> np.ndarray:
        """By block in use. None is narrower than the narrowest fixed kernel."""
        return np.maximum(width.km * self._relative_distances**width.power, self._block_km * BANDWIDTHS[0])

    @cached_property
    def _relative_distances(self) -> np.ndarray:
        """By block in use, its distance from the colony as a multiple of the fixes' median."""
        colony_km = np.maximum(self.scorer.blocks.colony_km, self._block_km / 2)
        return colony_km[self._used] / np.median(colony_km[self.scorer.block])

    def _training(self) -> np.ndarray:
        """By (block in use, fold, period), the fixes outside the fold."""
        weights = np.maximum(self._held_out.sum(axis=1, keepdims=True) - self._held_out, 0)
        has_fixes = weights.sum(axis=0) > 1e-9  # The subtraction leaves rounding errors.
        return np.where(has_fixes, weights, weights[..., ALL_YEAR:])

    @cached_property
    def _held_out(self) -> np.ndarray:
        """By (block in use, fold, period), the fixes in the fold."""
        scorer = self.scorer
        where = np.searchsorted(self._used, scorer.block)
        held_out = np.zeros((len(self._used), scorer.fold.max() + 1, ALL_YEAR + 1))
        for period in (scorer.month, np.full_like(scorer.month, ALL_YEAR)):
            np.add.at(held_out, (where, scorer.fold, period), scorer.weights)
        return held_out

    @cached_property
    def _used(self) -> np.ndarray:
        return np.unique(self.scorer.block)

    @cached_property
    def _block_km(self) -> float:
        return float(np.sqrt(np.median(self.scorer.blocks.area[self._used])))

    @property
    def _bin_km(self) -> float:
        return self._block_km / BINS_IN_BLOCK

    @property
    def _farthest_km(self) -> float:
        return float(self.scorer.blocks.colony_km[self._used].max())

    @cached_property
    def _sea(self) -> np.ndarray:
        blocks = self.scorer.blocks
        return np.flatnonzero((blocks.sea_share > 0) & (blocks.colony_km < SEA_RANGES * self._farthest_km))

    @cached_property
    def _sea_by_distance(self) -> np.ndarray:
        """By (block in use, bin of distance), the sea round it. This gives a kernel's mass at any width."""
        sea_km2 = (self.scorer.blocks.sea_km2 * self.thinning)[self._sea]
        bins = int(FARTHEST_RANGES * self._farthest_km / self._bin_km) + 2
        return np.array(
            [
                np.bincount(np.rint(self.distances(block, self._sea)[0] / self._bin_km).astype(int), sea_km2, bins)
                for block in self._used[:, None]
            ],
            "f4",
        )


def _gaussian(squared_km: np.ndarray, widths_km: np.ndarray) -> np.ndarray:
    exponents = squared_km * (-0.5 / widths_km**2).astype("f4")
    return np.exp(np.maximum(exponents, LEAST_EXPONENT, out=exponents), out=exponents)
