"""Observed beside simulated: how long and how far trips go, and where their time is spent round the colony."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from haulout.inference.preparation.preparing import Prepared
from haulout.landscapes.sphere import course
from haulout.simulator.results.simulation import Simulation
from haulout.simulator.results.trip_samples import Sample, observed_trips, simulated_trips

DISTANCE_LEVELS = np.array([0.25, 0.5, 0.75, 0.9])  # Bands of distance end at these quantiles of the observed time.
BEARING_EDGES = np.arange(0, 361, 30.0)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Samples of `duration_days` and `range_km` by complete trip, and of `distance_km` and `bearing` by time."""

    observed: dict[str, Sample]
    simulated: dict[str, Sample]

    @classmethod
    def of(cls, prepared: Prepared, simulation: Simulation) -> "Comparison":
        fixes = prepared.tracks.dropna(subset="lon")
        fix_weights = 1 / fixes.groupby("animal_id")["lon"].transform("size").to_numpy()
        (run,) = simulation.runs
        grid = run.simulator.ocean.grid
        steps = run.records.tallies.steps_by_month.sum(axis=1)
        rows, columns = np.divmod(run.records.cells, grid.nx)
        return cls(
            observed_trips(simulation.model)
            | _round_colony(prepared.colony, fixes["lon"].to_numpy(), fixes["lat"].to_numpy(), fix_weights),
            simulated_trips(run) | _round_colony(prepared.colony, grid.lon[columns], grid.lat[rows], steps),
        )

    @property
    def table(self) -> pd.DataFrame:
        """The median trip, and then the share of time in each band of distance and of bearing."""
        sources = self.observed, self.simulated
        rows = [
            (f"median_{name}", np.nan, np.nan, *(source[name].median for source in sources))
            for name in ("duration_days", "range_km")
        ]
        distance_edges = [0, *self.observed["distance_km"].quantiles(DISTANCE_LEVELS), np.inf]
        for name, edges in (("distance_km", distance_edges), ("bearing", list(BEARING_EDGES))):
            for low, high in pairwise(edges):
                shares = (source[name].share_between(low, high) for source in sources)
                rows.append((f"time_share_by_{name}", low, high if np.isfinite(high) else np.nan, *shares))
        return pd.DataFrame(rows, columns=["figure", "from", "to", "observed", "simulated"])


def _round_colony(colony: tuple[float, float], lon: np.ndarray, lat: np.ndarray, time: np.ndarray) -> dict[str, Sample]:
    km, bearing = course(*colony, lon, lat)
    return {"distance_km": Sample(km, time), "bearing": Sample(np.degrees(bearing) % 360, time)}
