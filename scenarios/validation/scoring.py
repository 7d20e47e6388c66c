"""Scoring maps on held-out fixes, and the rival maps that need no movement model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import RADIUS_KM, unit_vectors
from haulout.simulator.results.maps import enclosing_share

FLOOR, REACH = 0.01, 1.3
BANDWIDTHS = 2 ** np.arange(-2, 5.6, 0.25)  # in cells
OVERALL = 12  # the column after the months


@dataclass(frozen=True, eq=False)
class Scorer:
    """Fixes on the cells where maps are compared: blocks of 2 × 2 map cells.

    A prediction is an array of densities by (fix, overall or in the fix's month), each from a map that never saw the
    fix's animal.
    """

    block: np.ndarray  # of each map cell
    area: np.ndarray
    sea: np.ndarray  # the share of each block
    centres: np.ndarray
    colony_km: np.ndarray
    cell: np.ndarray  # of each fix
    month: np.ndarray
    animal: np.ndarray
    fold: np.ndarray
    uniform: np.ndarray

    @classmethod
    def of(cls, ocean: Ocean, tracks: pd.DataFrame, folds: np.ndarray, ranges_km: np.ndarray) -> "Scorer":
        """`folds` and `ranges_km` are by animal."""
        grid, animal = ocean.grid, pd.factorize(tracks["animal_id"])[0][tracks["lon"].notna()]
        tracks = tracks.dropna(subset="lon")
        rows, columns = np.indices(grid.shape).reshape(2, -1) // 2
        block, cell_area = rows * (columns.max() + 1) + columns, grid.cell_area.ravel()
        area = np.bincount(block, cell_area)
        sea = np.bincount(block, cell_area * ocean.sea_fraction.ravel()) / area
        centres = np.column_stack(
            [np.bincount(block, axis) for axis in unit_vectors(grid.lon[None], grid.lat[:, None]).reshape(-1, 3).T]
        )
        centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        colony_km = _km(centres @ unit_vectors(*ocean.colony))
        uniform = np.array(
            [1 / (area * sea)[colony_km <= REACH * ranges_km[folds != f].max()].sum() for f in range(folds.max() + 1)]
        )
        cell = block[grid.cells(tracks["lon"].to_numpy(), tracks["lat"].to_numpy())]
        return cls(
            block,
            area,
            sea,
            centres,
            colony_km,
            cell,
            tracks["time"].dt.month.to_numpy() - 1,
            animal,
            folds[animal],
            uniform[folds[animal]],
        )

    def by_animal(self, values: np.ndarray) -> np.ndarray:
        return pd.DataFrame(values).groupby(self.animal).mean().to_numpy()

    def scores(self, prediction: np.ndarray) -> np.ndarray:
        """By (animal, overall or monthly): the mean log density at its fixes."""
        return self.by_animal(np.log((1 - FLOOR) * prediction + FLOOR * self.uniform[:, None]))

    def read_map(self, use: np.ndarray, fold: int) -> np.ndarray:
        """For one fold's fixes: the prediction of simulated tallies, and the share of time in denser cells."""
        time = np.array([np.bincount(self.block, column) for column in use[:, :OVERALL].T])
        time = np.vstack([time, time.sum(axis=0)])
        time[time.sum(axis=1) == 0] = time[OVERALL]
        density = time / time.sum(axis=1, keepdims=True) / self.area
        cell, month = self.cell[self.fold == fold], self.month[self.fold == fold]
        return np.column_stack(
            [density[OVERALL, cell], density[month, cell], enclosing_share(density[OVERALL], self.area)[cell]]
        )

    def kernel_map(self) -> tuple[np.ndarray, float]:
        """The scores of a Gaussian kernel on the fixes, cut to the sea, at its best bandwidth; and that bandwidth."""
        return self._best(
            lambda cells, others: _km(self.centres[cells] @ self.centres[others].T), np.ones(len(self.area))
        )

    def distance_map(self) -> tuple[np.ndarray, float]:
        """The same for a kernel on distance from the colony alone, spread evenly over the sea at each distance."""
        ring = (self.colony_km / np.sqrt(self.area.max())).astype(int)
        spread = 1 / np.maximum(np.bincount(ring, self.area * self.sea), self.area.max())[ring]
        return self._best(lambda cells, others: np.abs(self.colony_km[cells, None] - self.colony_km[others]), spread)

    def _best(self, distances: Callable, spread: np.ndarray) -> tuple[np.ndarray, float]:
        used, where = np.unique(self.cell, return_inverse=True)
        size, folds = np.sqrt(np.median(self.area[used])), self.fold.max() + 1
        # Training weights by (cell, fold, month or overall). Each animal counts equally.
        held_out = np.zeros((len(used), folds, OVERALL + 1))
        for month in (self.month, np.full_like(self.month, OVERALL)):
            np.add.at(held_out, (where, self.fold, month), 1 / np.bincount(self.animal)[self.animal])
        weights = np.maximum(held_out.sum(axis=1, keepdims=True) - held_out, 0)
        weights = np.where(weights.sum(axis=0) > 1e-9, weights, weights[..., OVERALL:]).reshape(len(used), -1)

        # The sea at each distance from each used cell, which gives a kernel's mass at any bandwidth.
        wet = np.flatnonzero(self.sea * (self.colony_km < 1.6 * self.colony_km[used].max()))
        bin_km = size / 8
        bins = int(3.3 * self.colony_km[used].max() / bin_km) + 2
        sea_at = np.array(
            [
                np.bincount(
                    np.rint(distances([cell], wet)[0] / bin_km).astype(int), (self.area * self.sea * spread)[wet], bins
                )
                for cell in used
            ]
        )
        between = np.square(distances(used, used), dtype="f4")
        results = []
        for bandwidth in size * BANDWIDTHS:
            mass = sea_at @ np.exp(-0.5 * (np.arange(bins) * bin_km / bandwidth) ** 2)
            density = (
                np.exp(np.maximum(between * np.float32(-0.5 / bandwidth**2), -60))
                @ weights.astype("f4")
                / (mass @ weights)
            )
            density = (density * (self.sea * spread)[used, None]).reshape(held_out.shape)
            results.append(self.scores(np.column_stack([density[where, self.fold, m] for m in (OVERALL, self.month)])))
        best = np.mean(results, axis=1).argmax(axis=0)
        return np.column_stack([results[b][:, i] for i, b in enumerate(best)]), float(size * BANDWIDTHS[best[0]])


def _km(cosines: np.ndarray) -> np.ndarray:
    return RADIUS_KM * np.arccos(np.clip(cosines, -1, 1))
