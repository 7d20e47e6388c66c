"""The figures of one scenario in one run, from the runs of its colonies."""

import numpy as np

from haulout.scenarios.study.pressures import ZoneParts
from haulout.simulator.engine.arrays import NO_PRESSURE, RETURNED
from haulout.simulator.population.records import Columns
from haulout.simulator.results.visits import ROUNDING, ColonyRun
from haulout.support.times import MONTHS

MOST_FLOW_ZONES = 300  # The pairs grow as the square of the zones.
SAME_MOMENT = 1e-4  # of a step. Leaving one zone as it enters its neighbour, a seal is not in the first afterwards.


def shortest_season(daily: np.ndarray, share: float, first_day: int) -> Columns:
    """For each zone, the shortest run of days that holds a share of its use."""
    starts, ends = np.full((2, len(daily)), np.nan)
    for zone in np.flatnonzero(daily.any(axis=1)):
        use = np.maximum(np.trim_zeros(daily[zone], "b"), 0)
        running = np.append(0, np.cumsum(use))
        stops = np.searchsorted(running, running + share * running[-1] * (1 - ROUNDING))
        lengths = np.where(stops < len(running), stops - np.arange(len(stops)), np.inf)
        starts[zone] = lengths.argmin()
        ends[zone] = stops[lengths.argmin()] - 1
    return {
        "season_start_date": first_day + starts,
        "season_end_date": first_day + ends,
        "season_days": ends - starts + 1,
    }


def exposure_figures(runs: list[ColonyRun], zones: int, parts: ZoneParts) -> Columns:
    """Pressure times animal-days, left after any closure and removed by it, for each zone and then the whole ocean."""
    if runs[0].simulator.area.pressure_field == NO_PRESSURE:
        return {}
    measure = _raster_exposure if parts.pressed is None else _polygon_exposure
    met, removed = np.sum([measure(run, zones, parts) for run in runs], axis=0)
    return {
        "exposure": np.maximum(met - removed, 0),
        "exposure_removed": removed,
        "exposure_removed_share": np.divide(removed, met, out=np.zeros(zones + 1), where=met > 0),
    }


def _raster_exposure(run: ColonyRun, zones: int, parts: ZoneParts) -> np.ndarray:
    """The exposure met and the exposure removed, from a reading of the pressure on each step."""
    exposure = run.records.tallies.zone_exposure
    scale = run.weight * run.simulator.model.step / run.simulator.area.pressure_scale
    met = np.append(exposure["total"][:zones] * scale, run.weight * run.records.trips["exposure"].sum())
    removed = np.bincount(np.array(parts.closed, int), exposure["closed"][zones:] * scale, zones + 1)
    return np.array([met, removed])


def _polygon_exposure(run: ColonyRun, zones: int, parts: ZoneParts) -> np.ndarray:
    """The same from the exact time in each part. The readings tell only how much of it fell on closed days."""
    closed = slice(zones, zones + len(parts.closed))
    closed_days = run.zone_days[closed].sum(axis=1)
    pressed_days = run.zone_days[closed.stop :].sum(axis=1)
    readings = run.records.tallies.zone_exposure[closed]
    open_share = (readings["total"] - readings["closed"]) / np.maximum(readings["total"], 1)
    met = np.bincount(np.array(parts.pressed, int), pressed_days, zones + 1)
    removed = np.bincount(np.array(parts.closed, int), closed_days * (1 - open_share), zones + 1)
    return np.array([met, np.minimum(removed, met)])


def season_days(runs: list[ColonyRun]) -> np.ndarray:
    """By calendar month, the mean animal's days from its first departure to its last return, over all the years."""
    days = np.zeros(MONTHS)
    for run in runs:
        trips = run.records.trips
        area = run.simulator.area
        is_last = np.append(trips["trip"][1:] == 0, True)
        ends = (trips["departure"] + trips["steps"] * run.simulator.model.step)[is_last]
        calendar = area.first_day + np.arange(len(area.months))
        begun = np.searchsorted(np.sort(run.first_days), calendar + 1)
        ended = np.searchsorted(np.sort(ends), calendar)
        days += run.weight * np.bincount(area.months, begun - ended, MONTHS)
    return days / sum(run.animals for run in runs)


def population_figures(runs: list[ColonyRun], lat: np.ndarray, foraging: np.ndarray) -> dict[str, float]:
    """Figures of all the animals. `lat` and `foraging` are the latitudes and foraging days of the cells in use."""
    weights = np.concatenate([np.full(len(run.records.trips["steps"]), run.weight) for run in runs])

    def of_trips(name: str) -> np.ndarray:
        return np.concatenate([run.records.trips[name] for run in runs])

    def median(name: str) -> float:
        return float(np.quantile(of_trips(name), 0.5, weights=weights, method="inverted_cdf"))

    def highest_share(kind: str) -> float:
        some, every = (np.sum([run.records.tallies.readings[name] for run in runs], axis=0) for name in (kind, "all"))
        return (some / np.maximum(every, 1)).max(initial=0)

    return {
        "covariate_held_share": highest_share("held"),
        "covariate_missing_share": highest_share("missing"),
        "returned_share": np.average(of_trips("outcome") == RETURNED, weights=weights),
        "trip_days_median": median("steps") * runs[0].simulator.model.step,
        "range_km_median": median("range_km"),
        "forage_latitude": np.average(lat, weights=foraging) if foraging.any() else np.nan,
    }


def overlaps(colonies: dict[str, ColonyRun], pairs: list[tuple[str, str]]) -> np.ndarray:
    """For each pair of colonies, the share of their maps that they have in common. NaN if the scenario lacks one."""
    if not pairs:
        return np.zeros(0)
    steps = {name: run.records.tallies.steps_by_state.sum(axis=(1, 2)) for name, run in colonies.items()}
    shares = {name: counts / counts.sum() for name, counts in steps.items()}
    return np.array([np.minimum(shares[a], shares[b]).sum() if {a, b} <= shares.keys() else np.nan for a, b in pairs])


def flows(runs: list[ColonyRun], zones: int) -> tuple[np.ndarray, np.ndarray]:
    """The share of animals that are in one zone after first reaching another, for the pairs that have any.

    A pair is numbered as `earlier * zones + later`.
    """
    if zones > MOST_FLOW_ZONES:
        return np.zeros(0, int), np.zeros(0)
    animals = np.zeros(zones * zones)
    for run in runs:
        visits = {name: values[run.visits["zone"] < zones] for name, values in run.visits.items()}
        seal = visits["seal"]
        zone = visits["zone"].astype(int)
        margin = SAME_MOMENT * run.simulator.model.step
        for lag in range(1, np.bincount(seal).max(initial=0)):  # One seal's visits are in neighbouring rows.
            rows = np.flatnonzero(seal[lag:] == seal[:-lag])
            for earlier, later in ((rows, rows + lag), (rows + lag, rows)):
                onward = visits["departure_days"][later] > visits["arrival_days"][earlier] + margin
                np.add.at(animals, (zone[earlier] * zones + zone[later])[onward], run.weight)
    pairs = np.flatnonzero(animals)
    return pairs, animals[pairs] / sum(run.animals for run in runs)
