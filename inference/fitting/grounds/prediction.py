"""How well the other animals' blurred trips predict each animal's fixes, under any blur and any liking for habitat."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from haulout.inference.model.grounds.blur import Blur
from haulout.inference.model.grounds.candidates import Candidates
from haulout.inference.model.grounds.itinerary import durations_of, evenly
from haulout.landscapes import rough

# Candidates are drawn once, from all of these, and then reweighted to stand for any blur.
PROPOSALS = [
    Blur(turn_degrees=4, log_stretch=0.06),
    Blur(turn_degrees=12, log_stretch=0.18),
    Blur(turn_degrees=30, log_stretch=0.45),
]
CANDIDATES = 8000  # from each of them
POINTS = 24  # along each candidate
CELL_SHARE = 0.05  # Far out, a cell's side is this share of its distance from the colony.
MOST_SECTORS = 1024  # more than any ring of cells has
FLOOR = 0.01  # This share of a prediction is even, so that one animal which goes somewhere new cannot set the widths.


def proposed_draws(ranges_km: np.ndarray) -> np.ndarray:
    """Single precision is ample, and they are reweighted hundreds of times."""
    return np.hstack([blur.draws(ranges_km, CANDIDATES) for blur in PROPOSALS], dtype=np.complex64)


@dataclass(frozen=True, eq=False)
class Prediction:
    """The fixes are gathered into visits, each being those of one animal in one cell.

    Attributes
    ----------
    mismatches, proposal
        By (trip, candidate): as `Candidates` gives them, and the density with which it was drawn.
    everyone
        By (cell, candidate of any trip), the density that the candidate adds to the cell if it is chosen.
    own
        The same by visit, from the visitor's own trips alone.
    cell
        Of each visit.
    time_shares
        By (animal, visit).
    """

    candidates: Candidates
    mismatches: np.ndarray
    proposal: np.ndarray
    everyone: sparse.csr_array
    own: sparse.csr_array
    cell: np.ndarray
    time_shares: sparse.csr_array

    @classmethod
    def of(
        cls,
        candidates: Candidates,
        mismatches: np.ndarray,
        trip_animals: np.ndarray,
        fix_places: np.ndarray,
        fix_animals: np.ndarray,
        least_cell_km: float,
    ) -> "Prediction":
        """The candidates come from `proposed_draws`. Animals are numbered from 0, and there are at least two."""
        animals = trip_animals.max() + 1
        fix_cells, _ = _cells(fix_places, least_cell_km)
        cells, cell_of_fix = np.unique(fix_cells, return_inverse=True)
        visits, visit_of_fix = np.unique(cell_of_fix * animals + fix_animals, return_inverse=True)
        time_shares = sparse.csr_array((1 / np.bincount(fix_animals)[fix_animals], (fix_animals, visit_of_fix)))

        ocean = candidates.surroundings.ocean
        days = durations_of(candidates.itineraries)
        points = rough.as_places(ocean.colony, *ocean.at_sea(*candidates.positions(np.outer(days, evenly(POINTS)))))
        point_cells, cell_km2 = _cells(points, least_cell_km)
        trip_shares = days / np.bincount(trip_animals, days)[trip_animals]
        density = trip_shares[:, None, None] / (POINTS * (animals - 1) * cell_km2)
        cell_of_point = _find(cells, point_cells)
        visit_of_point = _find(visits, cell_of_point * animals + trip_animals[:, None, None])

        proposal = np.mean([blur.density(candidates.draws, candidates.ranges_km) for blur in PROPOSALS], axis=0)
        everyone = _by_candidate(density, cell_of_point, len(cells))
        own = _by_candidate(density, visit_of_point, len(visits))
        return cls(candidates, mismatches, proposal, everyone, own, visits // animals, time_shares)

    def scores(self, blur: Blur, strengths: np.ndarray) -> np.ndarray:
        """For each animal, the mean logarithm of the density at its fixes."""
        candidates = self.candidates
        reweighting = blur.density(candidates.draws, candidates.ranges_km) / self.proposal
        mismatch = self.mismatches.reshape(reweighting.size, -1) @ strengths.astype("f4")
        chances = candidates.chances(np.log(reweighting) - mismatch.reshape(reweighting.shape)).ravel().astype(float)
        density = (self.everyone @ chances)[self.cell] - self.own @ chances
        return self.time_shares @ np.log(density + FLOOR / (np.pi * candidates.longest_km**2))


def _cells(places: np.ndarray, least_km: float) -> tuple[np.ndarray, np.ndarray]:
    """The number of each place's cell, and its area. Cells lie in rings round the colony, and grow with distance."""
    scale_km = least_km / CELL_SHARE
    ring = np.floor(np.arcsinh(np.abs(places) / scale_km) / CELL_SHARE).astype(int)
    edges_km = scale_km * np.sinh(CELL_SHARE * np.arange(ring.max() + 2))
    sectors = np.ceil(2 * np.pi * edges_km[:-1] / np.diff(edges_km)).clip(1)
    turns = np.angle(places) / (2 * np.pi)
    sector = ((turns + (turns < 0)) * sectors[ring]).astype(int)
    return ring * MOST_SECTORS + sector, (np.pi * np.diff(edges_km**2) / sectors)[ring]


def _find(known: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Where each whole number is among some that are known, or -1."""
    places = np.full(known.max() + 3, -1, np.int32)  # The two ends stand for any that are smaller or larger.
    places[known + 1] = np.arange(len(known))
    return places.take(numbers + 1, mode="clip")


def _by_candidate(density: np.ndarray, rows: np.ndarray, count: int) -> sparse.csr_array:
    """The points' densities, added up by row and by candidate. Points with the row -1 are left out."""
    (found,) = np.nonzero(rows.ravel() >= 0)
    entries = density.ravel()[found], (rows.ravel()[found], (found // POINTS).astype(rows.dtype))
    return sparse.csr_array(entries, shape=(count, rows.size // POINTS))
