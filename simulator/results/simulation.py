"""A simulated population as tables and maps."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from haulout.inference.model.fitted import Model
from haulout.simulator.engine import arrays
from haulout.simulator.engine.movement_tables import term_names
from haulout.simulator.engine.population import run
from haulout.simulator.engine.simulator import World
from haulout.simulator.results.maps import densities, map_dataset, utilisation_areas
from haulout.simulator.results.visits import EVENTS, Outing, zone_figures, zone_quantiles
from haulout.support.findings import Result, counted
from haulout.support.times import from_days, spell_duration

if TYPE_CHECKING:
    import xarray

LIKENESS = 0.25  # Medians further apart than this are said to differ.
PERCENTILES = np.arange(1, 101) / 100


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Simulated seals. Tables and maps are made when first asked for."""

    outing: Outing
    seed: int

    @classmethod
    def of(cls, world: World, seals: int, seed: int, *, tracks: int = 0, threads: int | None = None) -> "Simulation":
        return cls(Outing(world, run(world, seals, seed, tracks=tracks, threads=threads)), seed)

    @property
    def model(self) -> Model:
        return self.outing.world.model

    @cached_property
    def trips(self) -> pd.DataFrame:
        """One row for each trip, however it ended."""
        trips, step = self.outing.run.trips, self.model.step
        days = np.round(trips["steps"] * step, 9)
        columns = {
            "seal_id": trips["seal"] + 1,
            "departure": from_days(trips["departure"]),
            "duration_days": days,
            "outcome": pd.Categorical.from_codes(trips["outcome"], pd.Index(arrays.OUTCOMES)),
            "trip": trips["trip"] + 1,
            "return": from_days(np.where(trips["outcome"] == arrays.RETURNED, trips["departure"] + days, np.nan)),
            "bearing": trips["bearing"],
            "range_km": trips["range_km"],
            **{
                f"{name}_days": np.round(trips["state_steps"][:, s] * step, 9)
                for s, name in enumerate(self.model.states)
            },
        }
        traits = pd.DataFrame([trip.traits for trip in self.model.trips]).iloc[trips["source"]].reset_index(drop=True)
        return pd.DataFrame(columns, copy=False).join(traits.drop(columns=list(columns), errors="ignore"))

    @cached_property
    def visits(self) -> pd.DataFrame:
        """One row for each seal and each zone that it visits. Days count from its first departure."""
        stays = self.outing.stays
        zone = pd.Categorical.from_codes(stays["zone"], pd.Index(self.outing.world.zones.names))
        times = {name: (from_days if "_date" in name else np.asarray)(self.outing.event(name)) for name in EVENTS}
        return pd.DataFrame({"seal_id": stays["seal"] + 1, "zone": zone, **times}, copy=False)

    @cached_property
    def zones(self) -> pd.DataFrame:
        """One row for each zone. Quantiles of timing are among the seals that visit."""
        zones = self.outing.world.zones
        return with_dates(
            pd.DataFrame({"zone": zones.names, "area_km2": zones.areas_km2, **zone_figures([self.outing], len(zones))})
        )

    @cached_property
    def timing(self) -> pd.DataFrame:
        """Percentiles of timing over all seals, for each zone and the colony. Empty for seals that never come."""
        outing, trips = self.outing, self.outing.run.trips
        names, seals = outing.world.zones.names, len(outing.leaving)
        reached = np.tile(PERCENTILES * seals, (len(names), 1))
        zone, ones = outing.stays["zone"], np.ones(len(outing.stays["zone"]))
        table = {name: zone_quantiles(zone, outing.event(name), ones, reached).ravel() for name in EVENTS}
        days = np.where(trips["outcome"] == arrays.RETURNED, trips["steps"] * self.model.step, np.inf)
        colony = {
            "arrival_days": days,
            "departure_days": np.zeros(1),
            "arrival_date": trips["departure"] + days,
            "departure_date": trips["departure"],
        }
        home = pd.DataFrame(
            {name: np.quantile(values, PERCENTILES, method="inverted_cdf") for name, values in colony.items()}
        )
        frames = [
            pd.DataFrame(
                {"place": np.repeat(names, len(PERCENTILES)), "share": np.tile(PERCENTILES, len(names)), **table}
            ),
            home.replace(np.inf, np.nan).assign(place="colony", share=PERCENTILES),
        ]
        return with_dates(pd.concat(frames, ignore_index=True))

    @cached_property
    def tracks(self) -> pd.DataFrame:
        """The kept tracks, in the columns that `fit` reads. A row's state is that of the step which it begins."""
        tracks = self.outing.run.tracks
        return pd.DataFrame(
            {
                "animal_id": tracks["seal"] + 1,
                "trip_id": tracks["trip"] + 1,
                "time": from_days(tracks["day"]),
                "lon": tracks["lon"],
                "lat": tracks["lat"],
                "state": pd.Categorical.from_codes(tracks["state"], pd.Index(self.model.states)),
            }
        )

    @cached_property
    def utilisation(self) -> "xarray.Dataset":
        """The share of time at sea per km²: overall, by state and by month."""
        ocean = self.outing.world.ocean
        variables = densities(ocean.grid, self.outing.run.tallies.use.T)
        variables["sea_fraction"] = ((), ocean.sea_fraction, "share of the cell that is sea", "1")
        return map_dataset(ocean.grid, variables, state=self.model.states, month=np.arange(1, 13, dtype="i4"))

    @cached_property
    def areas(self) -> Any:
        """The 50% and 95% areas, as a GeoDataFrame."""
        return utilisation_areas(self.utilisation, self.model.spec.forage)

    @cached_property
    def summary(self) -> dict[str, Any]:
        trips, reads = self.outing.run.trips, self.outing.run.tallies.reads
        steps, home = int(trips["steps"].sum()), trips["outcome"] == arrays.RETURNED
        shares = {
            name: row / row[arrays.READ]
            for name, row in zip(term_names(self.model), reads, strict=False)
            if row[arrays.READ]
        }
        return {
            "seals": len(self.outing.leaving),
            "trips": len(home),
            "seal_steps": steps,
            "outcomes": dict(
                zip(arrays.OUTCOMES[1:], np.bincount(trips["outcome"], minlength=6)[1:].tolist(), strict=True)
            ),
            "median_duration_days": float(np.median(trips["steps"][home]) * self.model.step) if home.any() else None,
            "median_range_km": float(np.median(trips["range_km"][home])) if home.any() else None,
            "state_shares": dict(
                zip(self.model.states, (trips["state_steps"].sum(axis=0) / max(steps, 1)).tolist(), strict=True)
            ),
            "slide_share": float(trips["slides"].sum() / max(steps, 1)),
            "wait_share": float(trips["waits"].sum() / max(steps, 1)),
            "held_share": {name: float(row[arrays.HELD]) for name, row in shares.items() if row[arrays.HELD]},
            "missing_share": {name: float(row[arrays.MISSING]) for name, row in shares.items() if row[arrays.MISSING]},
        }

    @property
    def likeness(self) -> list[str]:
        """How the simulated trips compare with the observed ones, in words."""
        figures, observed = self.summary, self.model.observed
        whole, lines = observed[observed["complete"]], []
        if len(whole) < len(observed) / 2:
            lines.append(
                f"Only {len(whole)} of the {counted(len(observed), 'observed trip')} "
                f"{'was' if len(whole) == 1 else 'were'} seen from departure to return. Simulated seals all head home "
                "in the end, so their trips may differ from the real ones."
            )
        if len(whole) and figures["outcomes"]["returned"]:
            for what, column, show in (
                ("length", "duration_days", spell_duration),
                ("range", "range_km", "{:,.0f} km".format),
            ):
                simulated, real = figures[f"median_{column}"], whole[column].median()
                verdict = (
                    "." if abs(simulated / real - 1) <= LIKENESS else ": the simulated trips differ from the observed."
                )
                lines.append(
                    f"Median trip {what} is {show(simulated)}, against {show(real)} in observed complete trips{verdict}"
                )
        return lines

    @property
    def cautions(self) -> list[str]:
        """Trips that did not end at home, and steps on which the model had to be bent."""
        figures = self.summary
        lost = [f"{name}: {count:,}" for name, count in figures["outcomes"].items() if count and name != "returned"]
        lines = [f"Trips that did not return, whose time at sea is still counted ({'; '.join(lost)})."] if lost else []
        if self.model.site.land != "none":
            slides, waits = figures["slide_share"], figures["wait_share"]
            lines.append(f"Seals slid along a coast on {slides:.2%} of steps and waited on {waits:.2%}.")
        if held := [f"{name} ({share:.1%})" for name, share in figures["held_share"].items() if share >= 5e-4]:
            lines.append(f"Share of readings held at the edge of the fitted range: {', '.join(held)}.")
        if missing := [f"{name} ({share:.2%})" for name, share in figures["missing_share"].items()]:
            lines.append(
                "Share of readings with no value, where the last value stood in or there was no pull: "
                f"{', '.join(missing)}."
            )
        return lines

    @property
    def headline(self) -> list[str]:
        figures = self.summary
        returned = np.floor(1e4 * figures["outcomes"]["returned"] / figures["trips"]) / 1e4
        made = (
            f"{counted(figures['seals'], 'simulated seal')} made {counted(figures['trips'], 'trip')}, of which "
            f"{returned:.2%} returned."
        )
        missed = ["No seal reaches any zone."] * (
            len(self.outing.world.zones) > 0 and not len(self.outing.stays["zone"])
        )
        return [made, *missed, *self.likeness, *self.cautions]

    @property
    def main_table(self) -> pd.DataFrame:
        return self.zones if len(self.zones) else self.trips.head(10)


def with_dates(table: pd.DataFrame) -> pd.DataFrame:
    """Turn the columns of dates from days since 1970 into times."""
    return table.assign(**{column: from_days(table[column]) for column in table.columns if "_date" in column})
