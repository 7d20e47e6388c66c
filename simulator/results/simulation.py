"""A simulated population as tables, maps and findings."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from haulout.inference.model.fitted import Model
from haulout.inference.model.trips import animal_numbers
from haulout.simulator.engine.arrays import END_OF_EVIDENCE, OUTCOMES, RETURNED
from haulout.simulator.population.movement_tables import term_names
from haulout.simulator.population.running import run_seals
from haulout.simulator.population.simulator import Simulator
from haulout.simulator.results import findings
from haulout.simulator.results.areas import AREA_SHARES, FEWEST_TRIPS, utilisation_areas
from haulout.simulator.results.maps import utilisation_dataset, utilisation_variables
from haulout.simulator.results.trip_samples import observed_trips, simulated_trips
from haulout.simulator.results.visits import DATES, EVENTS, ColonyRun, with_dates, zone_figures, zone_quantiles
from haulout.support.findings import Finding, Note, Result, Summary
from haulout.support.times import from_days

if TYPE_CHECKING:
    import geopandas
    import xarray

PERCENTILES = np.arange(1, 101) / 100
COLONY = "colony"  # its name among the places of `timing`, unless a zone has it
LEAST_HELD_SHARE = 5e-4  # A smaller one would be shown as 0.0%.


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Simulated seals. Tables and maps are made when first asked for."""

    colony_run: ColonyRun
    seed: int

    @classmethod
    def of(
        cls, simulator: Simulator, seals: int, seed: int, *, tracks: int = 0, threads: int | None = None
    ) -> "Simulation":
        return cls(ColonyRun(simulator, run_seals(simulator, seals, seed, tracks=tracks, threads=threads)), seed)

    @property
    def simulator(self) -> Simulator:
        return self.colony_run.simulator

    @property
    def model(self) -> Model:
        return self.simulator.model

    @property
    def seals(self) -> int:
        return len(self.colony_run.first_days)

    @cached_property
    def trips(self) -> pd.DataFrame:
        """One row for each trip, however it ended."""
        trips = self.colony_run.records.trips
        days = self._days(trips["steps"])
        columns = {
            "seal_id": trips["seal"] + 1,
            "departure": from_days(trips["departure"]),
            "duration_days": days,
            "outcome": pd.Categorical.from_codes(trips["outcome"], pd.Index(OUTCOMES)),
            "trip": trips["trip"] + 1,
            "return": from_days(np.where(self._returned, trips["departure"] + days, np.nan)),
            "bearing": trips["bearing"],
            "range_km": trips["range_km"],
            "takes_after": pd.Categorical.from_codes(
                animal_numbers(self.model.trips)[trips["tagged"]], pd.Index(self.model.animals)
            ),
        }
        for state, steps in zip(self.model.states, trips["state_steps"].T, strict=True):
            columns[f"{state}_days"] = self._days(steps)
        traits = pd.DataFrame([trip.traits for trip in self.model.trips]).iloc[trips["tagged"]].reset_index(drop=True)
        return pd.DataFrame(columns, copy=False).join(traits.drop(columns=list(columns), errors="ignore"))

    @cached_property
    def visits(self) -> pd.DataFrame:
        """One row for each seal and each zone that it visits. Days count from its first departure."""
        visits = self.colony_run.visits
        columns = {
            "seal_id": visits["seal"] + 1,
            "zone": pd.Categorical.from_codes(visits["zone"], pd.Index(self.simulator.zones.names)),
        }
        for name in EVENTS:
            days = self.colony_run.event(name)
            columns[name] = from_days(days) if name in DATES else days
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def zones(self) -> pd.DataFrame:
        """One row for each zone. Quantiles of timing are among the seals that visit."""
        zones = self.simulator.zones
        figures = zone_figures([self.colony_run], len(zones))
        return with_dates(pd.DataFrame({"zone": zones.names, "area_km2": zones.areas_km2, **figures}))

    @cached_property
    def timing(self) -> pd.DataFrame:
        """Percentiles of timing over all seals, for each zone and then the colony. Empty for seals that never come."""
        return with_dates(pd.concat([self._zone_timing(), self._colony_timing()], ignore_index=True))

    def _zone_timing(self) -> pd.DataFrame:
        names = self.simulator.zones.names
        zone = self.colony_run.visits["zone"]
        reached = np.tile(PERCENTILES * self.seals, (len(names), 1))
        columns = {"place": np.repeat(names, len(PERCENTILES)), "share": np.tile(PERCENTILES, len(names))}
        for name in EVENTS:
            columns[name] = zone_quantiles(zone, self.colony_run.event(name), np.ones(len(zone)), reached).ravel()
        return pd.DataFrame(columns)

    def _colony_timing(self) -> pd.DataFrame:
        """Departure is leaving the colony, and arrival is the return."""
        trips = self.colony_run.records.trips
        days = np.where(self._returned, trips["steps"] * self.model.step, np.inf)
        events = {
            "arrival_days": days,
            "departure_days": np.zeros(1),
            "arrival_date": trips["departure"] + days,
            "departure_date": trips["departure"],
        }
        columns = {name: np.quantile(values, PERCENTILES, method="inverted_cdf") for name, values in events.items()}
        place = COLONY
        while place in self.simulator.zones.names:
            place += " (home)"
        return pd.DataFrame(columns).replace(np.inf, np.nan).assign(place=place, share=PERCENTILES)

    @cached_property
    def tracks(self) -> pd.DataFrame:
        """The kept tracks, in the columns that `fit` reads. A row's state is that of the step which it begins."""
        tracks = self.colony_run.records.tracks
        return pd.DataFrame(
            {
                "animal_id": tracks["seal"] + 1,
                "trip_id": tracks["trip"] + 1,
                "time": from_days(tracks["time"]),
                "lon": tracks["lon"],
                "lat": tracks["lat"],
                "state": pd.Categorical.from_codes(tracks["state"], pd.Index(self.model.states)),
            }
        )

    @cached_property
    def utilisation(self) -> "xarray.Dataset":
        """The share of time at sea per km²: overall, by state and by month."""
        ocean = self.simulator.ocean
        tallies = self.colony_run.records.tallies
        variables = utilisation_variables(ocean, tallies.steps_by_month, tallies.steps_by_state.sum(axis=1))
        return utilisation_dataset(ocean.grid, variables, self.model.states)

    @cached_property
    def areas(self) -> "geopandas.GeoDataFrame":
        """The 50% and 95% areas. There are none if the trips are too few to size them."""
        halves = self.colony_run.records.tallies.steps_by_state
        return utilisation_areas(self.simulator.ocean, halves, self.model, trips=len(self._returned))

    @cached_property
    def summary(self) -> Summary:
        state_steps = self.colony_run.records.trips["state_steps"].sum(axis=0)
        return {
            "seals": self.seals,
            "trips": len(self._returned),
            "seal_steps": self._steps,
            "outcomes": self._outcomes,
            "median_duration_days": self._median_days,
            "median_range_km": self._median_range_km,
            "state_shares": dict(zip(self.model.states, (state_steps / max(self._steps, 1)).tolist(), strict=True)),
            "slide_share": self._share_of_steps("slides"),
            "wait_share": self._share_of_steps("waits"),
            "held_share": self._shares_of_readings("held"),
            "missing_share": self._shares_of_readings("missing"),
        }

    @property
    def use_of_space(self) -> list[Finding]:
        """The sizes of the 50% and 95% areas, and the most used zone. Outlining the areas takes a moment."""
        sizes_km2 = self.areas.loc[self.areas["state"] == "all", "area_km2"]
        drawn = len(sizes_km2) == len(AREA_SHARES)
        found: list[Finding] = [findings.AreasUsed(*sizes_km2) if drawn else findings.AreasNotDrawn(FEWEST_TRIPS)]
        if self.zones["time_share"].any():
            best = self.zones.loc[self.zones["time_share"].idxmax()]
            found.append(findings.MostUsedZone(best["zone"], best["time_share"], best["visit_share"]))
        return found

    @property
    def likeness(self) -> list[Finding]:
        """How the simulated trips compare with the observed ones."""
        complete = self.model.observed["complete"]
        found: list[Finding] = []
        if complete.mean() < 0.5:
            found.append(findings.FewCompleteTrips(int(complete.sum()), len(complete), bool(self.model.grounds)))
        samples = simulated_trips(self.colony_run), observed_trips(self.model)
        days, km = ([sample[name].median for sample in samples] for name in ("duration_days", "range_km"))
        if np.isfinite(days).all():
            found += [findings.MedianTrip("length", *days), findings.MedianTrip("range", *km)]
        return found

    @property
    def irregularities(self) -> list[Finding]:
        """Trips that did not end at home, and steps on which the model had to be bent."""
        found: list[Finding] = []
        lost = {name: count for name, count in self._outcomes.items() if count and name != OUTCOMES[RETURNED]}
        if untracked := lost.pop(OUTCOMES[END_OF_EVIDENCE], 0):
            steps = self.colony_run.records.trips["steps"][self.colony_run.records.trips["outcome"] == END_OF_EVIDENCE]
            found.append(findings.EvidenceEnds(untracked, float(steps.sum() / self._steps)))
        if lost:
            found.append(findings.TripsLost(lost))
        if self.model.site.land != "none":
            found.append(findings.StepsAtCoasts(self._share_of_steps("slides"), self._share_of_steps("waits")))
        if held := {
            term: share for term, share in self._shares_of_readings("held").items() if share >= LEAST_HELD_SHARE
        }:
            found.append(findings.ReadingsHeld(held))
        if missing := self._shares_of_readings("missing"):
            found.append(findings.ReadingsMissing(missing))
        return found

    @property
    def headline(self) -> list[Finding]:
        found: list[Finding] = [findings.TripsMade(self.seals, len(self._returned), int(self._returned.sum()))]
        if len(self.simulator.zones) and not len(self.colony_run.visits["zone"]):
            found.append(Note("No seal reaches any zone."))
        return found + self.likeness + self.irregularities

    @property
    def main_table(self) -> pd.DataFrame:
        return self.zones if len(self.zones) else self.trips.head(10)

    @property
    def _returned(self) -> np.ndarray:
        return self.colony_run.records.trips["outcome"] == RETURNED

    @property
    def _steps(self) -> int:
        return int(self.colony_run.records.trips["steps"].sum())

    @property
    def _outcomes(self) -> dict[str, int]:
        """How many trips ended in each way."""
        counts = np.bincount(self.colony_run.records.trips["outcome"], minlength=len(OUTCOMES)).tolist()
        return dict(zip(OUTCOMES[RETURNED:], counts[RETURNED:], strict=True))

    @cached_property
    def _median_days(self) -> float | None:
        steps = self.colony_run.records.trips["steps"][self._returned]
        return float(np.median(steps) * self.model.step) if len(steps) else None

    @cached_property
    def _median_range_km(self) -> float | None:
        ranges = self.colony_run.records.trips["range_km"][self._returned]
        return float(np.median(ranges)) if len(ranges) else None

    def _days(self, steps: np.ndarray) -> np.ndarray:
        return np.round(steps * self.model.step, 9)  # Three steps of 0.4 days are 1.2 days, not a hair more.

    def _share_of_steps(self, count: str) -> float:
        return float(self.colony_run.records.trips[count].sum() / max(self._steps, 1))

    def _shares_of_readings(self, kind: str) -> dict[str, float]:
        """For each term that had any, the share of its readings that were "held" or "missing"."""
        readings = zip(term_names(self.model), self.colony_run.records.tallies.readings, strict=True)
        return {term: float(counts[kind] / counts["all"]) for term, counts in readings if counts[kind]}
