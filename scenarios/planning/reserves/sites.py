"""Sites by the number of animals that use them, as a proposal for a Key Biodiversity Area needs.

The steps are those of track2KBA: a core area for each tagged animal, the count of those that overlap, and a correction
for how well the sample represents its colony. They rest on the tracks alone, and not on the model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy  # It loads its slower parts only when they are used.
from scipy import special

from haulout.landscapes.ocean.ocean import Ocean
from haulout.landscapes.sphere import KM_PER_DEGREE, as_places
from haulout.scenarios.planning.reserves import findings
from haulout.scenarios.study.results.findings import Estimate
from haulout.simulator.results.areas import CORE_SHARE, outline
from haulout.simulator.results.maps import enclosing_share
from haulout.support.findings import Finding

SHUFFLES = 20  # of the animals, in each of which the first few predict the rest
SAMPLE_SIZES = 12  # at most, between one animal and all but one
# The share of a colony that a site needs, by the representativeness from which it applies.
THRESHOLDS = {0.9: 0.1, 0.8: 0.125, 0.7: 0.2, 0: 0.5}


@dataclass(frozen=True, eq=False)
class Sites:
    """Those of one colony, from its `fixes`. The kernel's standard deviation is chosen from them if it is None."""

    colony: str
    size: float | None
    ocean: Ocean
    fixes: pd.DataFrame
    stated_kernel_km: float | None
    level: float
    seed: int

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each number of tagged animals, the waters that are in the core areas of at least so many.

        `share` is that number's share of the tagged animals, times the representativeness. Its interval is binomial.
        """
        grid = self.ocean.grid
        area = grid.cell_area.ravel()
        cells, counts = np.unique(np.concatenate(self.core_cells), return_counts=True)
        tagged = len(self.core_cells)
        least = np.arange(1, np.max(counts) + 1)
        tail = (1 - self.level) / 2
        shares = {
            "share": least / tagged,
            "low": special.betaincinv(least, tagged - least + 1, tail),
            "high": np.where(least < tagged, special.betaincinv(least + 1, tagged - least, 1 - tail), 1),
        }
        table = pd.DataFrame({"colony": self.colony, "tagged_animals": least})
        table["area_km2"] = [
            (area * self.ocean.sea_fraction.ravel())[cells[counts >= number]].sum() for number in least
        ]
        table = table.assign(**{name: values * self.representativeness for name, values in shares.items()})
        return table.assign(
            animals=table["share"] * (self.size or np.nan),
            potential_site=(table["share"] >= self._threshold) & (least > 1),
            representativeness=self.representativeness,
            kernel_km=self.kernel_km,
            geometry=[outline(grid, cells[counts >= number]) for number in least],
        )

    @cached_property
    def core_cells(self) -> list[np.ndarray]:
        """For each animal, in the order of their names, the map cells that hold half of its smoothed time."""
        cells, densities = self._densities
        area = self.ocean.grid.cell_area.ravel()[cells]
        return [cells[enclosing_share(density, area) < CORE_SHARE] for density in densities]

    @cached_property
    def kernel_km(self) -> float:
        """By default, the median of the animals' reference bandwidths."""
        places = pd.Series(as_places(self.ocean.colony, self.fixes["lon"].to_numpy(), self.fixes["lat"].to_numpy()))
        by_animal = places.groupby(self.fixes["animal_id"].to_numpy())
        references = [np.std(own.to_numpy()) / np.sqrt(2) * len(own) ** (-1 / 6) for _, own in by_animal]
        return self.stated_kernel_km or float(np.median(references))

    @cached_property
    def representativeness(self) -> float:
        """How much of other animals' fixes the sample's core area holds, as a share of what a very large one's would.

        That inclusion is measured for smaller samples, and a curve that levels off is drawn through it.
        """
        cells, densities = self._densities
        area = self.ocean.grid.cell_area.ravel()[cells]
        tagged = len(densities)
        sizes = np.unique(np.linspace(1, tagged - 1, SAMPLE_SIZES).round().astype(int))
        rng = np.random.default_rng(self.seed)
        inclusion = np.zeros(len(sizes))
        for _ in range(SHUFFLES):
            order = rng.permutation(tagged)
            for number, size in enumerate(sizes):
                is_core = enclosing_share(densities[order[:size]].sum(axis=0), area) < CORE_SHARE
                inclusion[number] += np.mean([is_core[self._fix_cells[other]].mean() for other in order[size:]])

        def curve(size: np.ndarray, ceiling: float, half_size: float) -> np.ndarray:
            return ceiling * size / (half_size + size)

        # A very large sample's core holds at least its own share, so a curve that stops lower has not levelled off.
        bounds = ([CORE_SHARE, 0], [1, np.inf])
        (_, half_size), _ = scipy.optimize.curve_fit(
            curve, sizes, inclusion / SHUFFLES, [1.1 * CORE_SHARE, 1], bounds=bounds
        )
        return float(sizes[-1] / (half_size + sizes[-1]))

    def finding(self, *, is_named: bool) -> Finding:
        colony = self.colony if is_named else None
        tagged = len(self._fix_cells)
        sites = self.table[self.table["potential_site"]]
        if sites.empty:
            return findings.NoSite(colony, len(self.table), tagged, self._threshold, self.representativeness)
        site = sites.iloc[0]
        users = Estimate.of((self.size or 1) * site[["share", "low", "high"]], self.level)
        return findings.PotentialSite(
            colony,
            site["area_km2"],
            int(site["tagged_animals"]),
            tagged,
            users,
            bool(self.size),
            self.representativeness,
        )

    @property
    def _threshold(self) -> float:
        return next(share for least, share in THRESHOLDS.items() if self.representativeness >= least)

    @cached_property
    def _cells(self) -> list[np.ndarray]:
        """For each animal, the map cell of each fix."""
        grid = self.ocean.grid
        return [grid.cells(own["lon"].to_numpy(), own["lat"].to_numpy()) for _, own in self.fixes.groupby("animal_id")]

    @cached_property
    def _fix_cells(self) -> list[np.ndarray]:
        """The same, as places among the cells of `_densities`."""
        return [np.searchsorted(self._densities[0], cells) for cells in self._cells]

    @cached_property
    def _densities(self) -> tuple[np.ndarray, np.ndarray]:
        """The cells that any animal's kernels reach, and by (animal, those cells) its share of time per km²."""
        grid = self.ocean.grid
        cell_km = KM_PER_DEGREE * np.array([grid.dlat, grid.dlon * np.cos(np.radians(self.fixes["lat"].median()))])

        def smoothed(cells: np.ndarray) -> np.ndarray:
            shares = (np.bincount(cells, minlength=grid.nx * grid.ny) / len(cells)).reshape(grid.shape)
            modes = "constant", "wrap" if grid.wraps else "constant"
            return (
                scipy.ndimage.gaussian_filter(shares, self.kernel_km / cell_km, mode=modes) / grid.cell_area
            ).ravel()

        cells = np.flatnonzero(smoothed(np.concatenate(self._cells)))
        return cells, np.array([smoothed(own)[cells] for own in self._cells], "f4")
