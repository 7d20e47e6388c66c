"""Scoring maps on held-out fixes, and the rival maps that need no movement model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import RADIUS_KM, unit_vectors
from haulout.simulator.results.maps import enclosing_share
from haulout.support.times import MONTHS

BLOCK_CELLS = 2  # Maps are compared on blocks this many cells wide, which halves the simulation's noise.
FLOOR = 0.01  # This share of every map is uniform, so that one fix where a map has nothing cannot decide its score.
FLOOR_RANGES = 1.3  # It covers the sea within this many times the longest fitted range.
BANDWIDTHS = 2 ** np.arange(-2, 5.6, 0.25)  # of the rivals, in blocks
SEA_RANGES = 1.6  # A rival's map is cut to the sea within this many times the farthest fix,
FARTHEST_RANGES = 3.3  # so no distance between two blocks passes this many.
BINS_IN_BLOCK = 8  # of distance, in which the sea round each block is added up
LEAST_EXPONENT = -60  # A kernel's tail is held here, since subnormal numbers are very slow.
ALL_YEAR = MONTHS  # the period that follows the months

Distances = Callable[[np.ndarray, np.ndarray], np.ndarray]  # in km, from some blocks to others


@dataclass(frozen=True)
class Rival:
    """A rival's scores at its best bandwidth, by (animal, all year or by month)."""

    scores: np.ndarray
    bandwidth_km: float


@dataclass(frozen=True, eq=False)
class Blocks:
    """The blocks of map cells on which maps are compared."""

    of_cell: np.ndarray
    area: np.ndarray
    sea_share: np.ndarray
    centres: np.ndarray  # unit vectors
    colony_km: np.ndarray

    @classmethod
    def of(cls, ocean: Ocean) -> "Blocks":
        grid = ocean.grid
        rows, columns = np.indices(grid.shape).reshape(2, -1) // BLOCK_CELLS
        of_cell = rows * (columns.max() + 1) + columns
        cell_area = grid.cell_area.ravel()
        area = np.bincount(of_cell, cell_area)
        sea_share = np.bincount(of_cell, cell_area * ocean.sea_fraction.ravel()) / area
        cell_centres = unit_vectors(grid.lon[None], grid.lat[:, None]).reshape(-1, 3)
        centres = np.column_stack([np.bincount(of_cell, axis) for axis in cell_centres.T])
        centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        return cls(of_cell, area, sea_share, centres, _km(centres @ unit_vectors(*ocean.colony)))

    @property
    def sea_km2(self) -> np.ndarray:
        return self.area * self.sea_share

    def km_apart(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return _km(self.centres[some] @ self.centres[others].T)

    def km_further_out(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return np.abs(self.colony_km[some, None] - self.colony_km[others])


@dataclass(frozen=True, eq=False)
class Scorer:
    """The fixes: each one's block, month, animal and fold, and the uniform density of that fold's floor.

    A prediction is an array of densities by (fix, all year or in the fix's month), each from a map that never saw the
    fix's animal.
    """

    blocks: Blocks
    block: np.ndarray
    month: np.ndarray
    animal: np.ndarray
    fold: np.ndarray
    uniform: np.ndarray

    @classmethod
    def of(cls, ocean: Ocean, tracks: pd.DataFrame, folds: np.ndarray, ranges_km: np.ndarray) -> "Scorer":
        """`folds` and `ranges_km` are by animal."""
        blocks = Blocks.of(ocean)
        located = tracks["lon"].notna()
        animal = pd.factorize(tracks["animal_id"])[0][located]
        fixes = tracks[located]
        floor_km2 = [
            blocks.sea_km2[blocks.colony_km <= FLOOR_RANGES * ranges_km[folds != fold].max()].sum()
            for fold in range(folds.max() + 1)
        ]
        return cls(
            blocks,
            block=blocks.of_cell[ocean.grid.cells(fixes["lon"].to_numpy(), fixes["lat"].to_numpy())],
            month=fixes["time"].dt.month.to_numpy() - 1,
            animal=animal,
            fold=folds[animal],
            uniform=1 / np.array(floor_km2)[folds[animal]],
        )

    def by_animal(self, values: np.ndarray) -> np.ndarray:
        return pd.DataFrame(values).groupby(self.animal).mean().to_numpy()

    def scores(self, prediction: np.ndarray) -> np.ndarray:
        """By (animal, all year or by month): the mean log density at its fixes."""
        return self.by_animal(np.log((1 - FLOOR) * prediction + FLOOR * self.uniform[:, None]))

    def read_map(self, steps_by_month: np.ndarray, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """For one fold's fixes: a simulation's prediction, and its share of time in blocks denser than the fix's."""
        steps = np.array([np.bincount(self.blocks.of_cell, month) for month in steps_by_month.T])
        steps = np.vstack([steps, steps.sum(axis=0)])
        steps[steps.sum(axis=1) == 0] = steps[ALL_YEAR]  # A month with no seals at sea borrows the whole year's map.
        density = steps / steps.sum(axis=1, keepdims=True) / self.blocks.area
        block = self.block[self.fold == fold]
        month = self.month[self.fold == fold]
        prediction = np.column_stack([density[ALL_YEAR, block], density[month, block]])
        return prediction, enclosing_share(density[ALL_YEAR], self.blocks.area)[block]

    def kernel_map(self) -> Rival:
        """A Gaussian kernel on the other animals' fixes, cut to the sea."""
        return self._best_bandwidth(self.blocks.km_apart, np.ones(len(self.blocks.area)))

    def distance_map(self) -> Rival:
        """A kernel on distance from the colony alone, spread evenly over the sea at each distance."""
        block_km2 = self.blocks.area.max()
        ring = (self.blocks.colony_km / np.sqrt(block_km2)).astype(int)
        ring_km2 = np.maximum(np.bincount(ring, self.blocks.sea_km2), block_km2)
        return self._best_bandwidth(self.blocks.km_further_out, 1 / ring_km2[ring])

    def _best_bandwidth(self, distances: Distances, thinning: np.ndarray) -> Rival:
        """Score a kernel at each bandwidth. Its density in each block is multiplied by `thinning`."""
        used, where = np.unique(self.block, return_inverse=True)
        block_km = np.sqrt(np.median(self.blocks.area[used]))
        weights = self._training_weights(where, len(used))
        flat_weights = weights.reshape(len(used), -1)
        bin_km = block_km / BINS_IN_BLOCK
        sea_by_distance = self._sea_by_distance(used, distances, thinning, bin_km)
        bins_km = np.arange(sea_by_distance.shape[1]) * bin_km
        squared_km = np.square(distances(used, used), dtype="f4")
        scores = []
        for bandwidth in block_km * BANDWIDTHS:
            mass = sea_by_distance @ np.exp(-0.5 * (bins_km / bandwidth) ** 2)
            kernel = np.exp(np.maximum(squared_km * np.float32(-0.5 / bandwidth**2), LEAST_EXPONENT))
            density = kernel @ flat_weights.astype("f4") / (mass @ flat_weights)
            density = (density * (self.blocks.sea_share * thinning)[used, None]).reshape(weights.shape)
            prediction = np.column_stack([density[where, self.fold, period] for period in (ALL_YEAR, self.month)])
            scores.append(self.scores(prediction))
        yearly, monthly = np.mean(scores, axis=1).argmax(axis=0)
        best = np.column_stack([scores[yearly][:, 0], scores[monthly][:, 1]])
        return Rival(best, float(block_km * BANDWIDTHS[yearly]))

    def _training_weights(self, where: np.ndarray, blocks: int) -> np.ndarray:
        """By (block in use, fold, period), the fixes outside the fold. Each animal counts equally."""
        held_out = np.zeros((blocks, self.fold.max() + 1, ALL_YEAR + 1))
        for period in (self.month, np.full_like(self.month, ALL_YEAR)):
            np.add.at(held_out, (where, self.fold, period), 1 / np.bincount(self.animal)[self.animal])
        weights = np.maximum(held_out.sum(axis=1, keepdims=True) - held_out, 0)
        has_fixes = weights.sum(axis=0) > 1e-9  # The subtraction leaves rounding errors.
        return np.where(has_fixes, weights, weights[..., ALL_YEAR:])

    def _sea_by_distance(
        self, used: np.ndarray, distances: Distances, thinning: np.ndarray, bin_km: float
    ) -> np.ndarray:
        """By (block in use, bin of distance), the sea round it. This gives a kernel's mass at any bandwidth."""
        blocks = self.blocks
        farthest_km = blocks.colony_km[used].max()
        sea = np.flatnonzero((blocks.sea_share > 0) & (blocks.colony_km < SEA_RANGES * farthest_km))
        sea_km2 = (blocks.sea_km2 * thinning)[sea]
        bins = int(FARTHEST_RANGES * farthest_km / bin_km) + 2
        return np.array(
            [
                np.bincount(np.rint(distances(block, sea)[0] / bin_km).astype(int), sea_km2, bins)
                for block in used[:, None]
            ]
        )


def _km(cosines: np.ndarray) -> np.ndarray:
    return RADIUS_KM * np.arccos(np.clip(cosines, -1, 1))
