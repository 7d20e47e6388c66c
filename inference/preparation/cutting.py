"""From a table of fixes to the rows of its trips, at a regular step."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation import stored
from haulout.inference.preparation.deployments import off_deployment, refuse_bench
from haulout.inference.preparation.filter.posterior import Posterior
from haulout.inference.preparation.findings import (
    ColoniesProposed,
    ColonyProposed,
    FixesFiltered,
    HaulOutsFound,
    OwnTripsKept,
    OwnTripsSetAside,
    TripsCut,
)
from haulout.inference.preparation.homes import Homes
from haulout.inference.preparation.places.checking import check_homes
from haulout.inference.preparation.places.haul_outs import Rest, find_rests, name_haul_outs, split_at_rests
from haulout.inference.preparation.places.labelling import with_colonies
from haulout.inference.preparation.places.proposing import central_start, propose_colonies
from haulout.inference.preparation.places.short_trips import keeping_short_trips
from haulout.inference.preparation.places.visits import are_trips, keep_visits
from haulout.inference.preparation.regular import choose_step, regularise
from haulout.inference.preparation.rules import TRIP_RADII, TripRules
from haulout.inference.preparation.screening.cleaning import (
    Cleaned,
    clean,
    has_own_trips,
    keep_animals_with_enough_fixes,
)
from haulout.inference.preparation.screening.clocks import refuse_jumps_at_sea
from haulout.inference.preparation.screening.sampling import Sampling
from haulout.inference.preparation.trips import split
from haulout.inference.reading import reasons
from haulout.inference.reading.reasons import usable
from haulout.landscapes.colonies import Colony
from haulout.support.findings import Finding
from haulout.support.times import spell_duration


@dataclass(frozen=True)
class Cut:
    """The rows of all trips at a step, and how they were found."""

    tracks: pd.DataFrame
    homes: Homes
    radius_km: float
    step_days: float
    choices: list[Finding]
    rests: list[Rest] = field(default_factory=list)
    posterior: Posterior | None = None
    speed_limit_km_per_hour: float | None = None


def as_stored(fixes: pd.DataFrame, colonies: list[Colony], radius_km: float, step_days: float | None) -> Cut | None:
    """Tracks that were prepared before, as they stand. It is None if they are not at the step, or not at any one."""
    tracks = stored.stored_tracks(fixes)
    intervals = tracks.groupby(["animal_id", "trip_id"])["time"].diff().dropna() / pd.Timedelta(days=1)
    if not colonies or intervals.empty:
        return None
    sampling = Sampling.of(fixes.loc[tracks.index])
    own_days = sampling.step_days
    if not sampling.is_at(step_days or own_days) or (np.rint(intervals / own_days) != 1).any():
        return None
    located = fixes.loc[tracks.index].dropna(subset="lon")
    homes = Homes.of(located, colonies, radius_km)
    check_homes(located, homes)
    tracks = tracks.reset_index(drop=True)
    prepared_for = {colony.position for colony in stored.stored_colonies(fixes)}
    if not (prepared_for and prepared_for <= {colony.position for colony in colonies}):
        tracks = with_colonies(tracks, homes, radius_km)
    return Cut(tracks, homes, radius_km, own_days, [OwnTripsKept()])


def cut_trips(
    fixes: pd.DataFrame,
    colonies: list[Colony],
    radius_km: float | None,
    step_days: float | None,
    shortest_days: float | None,
) -> Cut:
    """Trips from raw fixes. Whatever is not given is chosen from the time at sea."""
    choices: list[Finding] = []
    if "trip_id" in fixes and _names_recur(fixes[usable(fixes)]):
        del fixes["trip_id"]
    _set_aside_landings(fixes)
    cleaned = clean(fixes)
    if not colonies:
        colonies, proposal = _proposed(cleaned.fixes)
        choices.append(proposal)
    homes = Homes.of(cleaned.fixes, colonies, radius_km)
    check_homes(cleaned.fixes, homes)

    rules = TripRules.from_data(cleaned.fixes, homes.km(cleaned.fixes), radius_km)
    deployed = _deployed(fixes, cleaned.fixes, homes, rules)
    colony_km = homes.km(deployed)
    if len(deployed) < len(cleaned.fixes):
        rules = TripRules.from_data(deployed, colony_km, radius_km)
    if not radius_km:
        rules = keeping_short_trips(rules, deployed, colony_km)
    if has_own_trips(deployed) and cleaned.regular and not are_trips(deployed, colony_km, rules):
        del fixes["trip_id"]
        cut = cut_trips(fixes, colonies, radius_km, step_days, shortest_days)
        return replace(cut, choices=[*choices, OwnTripsSetAside(), *cut.choices])
    if shortest_days is not None:
        rules = replace(rules, shortest_days=shortest_days, far_km=np.inf)
    at_sea = colony_km > rules.radius_km
    refuse_jumps_at_sea(deployed, at_sea)
    cleaned = replace(cleaned, fixes=deployed, sampling=Sampling.of(deployed, at_sea))
    step_days = step_days or choose_step(cleaned, rules.usual_days)

    tracks, how_cut = _regular_trips(cleaned, homes, rules, step_days)
    choices.append(how_cut)
    rests = find_rests(deployed, at_sea, rules.radius_km) if isinstance(how_cut, TripsCut) else []
    names, haul_outs = name_haul_outs(rests, rules.radius_km)
    tracks = split_at_rests(tracks, rests, names, rules.radius_km, step_days)
    if "ends_at" in tracks and tracks["ends_at"].notna().any():
        choices.append(HaulOutsFound({name: haul_outs[name] for name in tracks["ends_at"].dropna().unique()}))
    limit = cleaned.speed_limit_km_per_day / 24 if np.isfinite(cleaned.speed_limit_km_per_day) else None
    posterior = None
    if cleaned.needs_filter(step_days):
        posterior = Posterior.of(cleaned.walk, deployed)
        choices.append(FixesFiltered(limit))
    tracks = with_colonies(tracks, homes, rules.radius_km)
    return Cut(tracks, homes, rules.radius_km, step_days, choices, rests, posterior, limit)


def _proposed(fixes: pd.DataFrame) -> tuple[list[Colony], Finding]:
    found = propose_colonies(fixes)
    first, *others = sorted(found, key=lambda colony: -found[colony]["animal_id"].nunique())
    refuse_bench(found[first], first.position)  # The others were proposed only because their animals live there.
    positions = {colony.name: colony.position for colony in found}
    return list(found), ColoniesProposed(positions) if others else ColonyProposed(*first.position)


def _set_aside_landings(fixes: pd.DataFrame) -> None:
    """Columns with the names of haulout's own landings would be taken for them."""
    for column in fixes.columns.intersection(stored.LANDING_COLUMNS):
        values = fixes.pop(column)
        if stored.RADIUS_COLUMN not in fixes:
            fixes[f"stated_{column}"] = values


def _names_recur(fixes: pd.DataFrame) -> bool:
    """Whether an animal comes back to a trip's name after another's. That name, such as 0, stands for time ashore."""
    trip = fixes.groupby(["animal_id", "trip_id"], sort=False).ngroup().dropna()
    return bool(trip[trip.diff() != 0].duplicated().any())


def _deployed(fixes: pd.DataFrame, kept: pd.DataFrame, homes: Homes, rules: TripRules) -> pd.DataFrame:
    """Those of the `kept` fixes that show live animals of these colonies. The others get their reasons in `fixes`."""
    found = off_deployment(kept, homes.km(kept), rules)
    off = found[found != reasons.USABLE]
    if off.empty:
        return kept
    _refuse_if_nobody_starts_there(kept, found, homes, rules.radius_km)
    fixes.loc[off.index, "reason"] = off
    return keep_animals_with_enough_fixes(fixes)


def _refuse_if_nobody_starts_there(kept: pd.DataFrame, found: pd.Series, homes: Homes, radius_km: float) -> None:
    """If most animals live elsewhere and the others only pass by, the colony has been mistyped."""
    starts = kept[found == reasons.USABLE].drop_duplicates("animal_id")
    most_remain = len(starts) >= kept["animal_id"].nunique() / 2
    if not (most_remain or (homes.km(starts) <= TRIP_RADII * radius_km).any()):
        lon, lat = central_start(kept)
        colony, *others = homes.colonies
        where = "any of the colonies" if others else f"{colony.lon:g},{colony.lat:g}"
        raise HauloutError(f"No animal makes trips from {where}. The tracks begin near {lon:.2f},{lat:.2f}.")


def _regular_trips(cleaned: Cleaned, homes: Homes, rules: TripRules, step_days: float) -> tuple[pd.DataFrame, Finding]:
    """The rows of all trips at the step, and how the trips were told apart."""
    tracks = regularise(cleaned, step_days)
    if "trip_id" in tracks:
        return tracks, OwnTripsKept()
    as_given = not cleaned.needs_filter(step_days)
    if not as_given:
        tracks = keep_visits(tracks, cleaned.fixes, homes, rules.radius_km)
    tracks = split(tracks, cleaned.fixes, homes.km(tracks), rules, step_days, as_given)
    how_cut = TripsCut(rules.radius_km, rules.shortest_days, rules.far_km if np.isfinite(rules.far_km) else None)
    if tracks.empty:
        raise HauloutError(
            f"No trips were found at steps of {spell_duration(step_days)}. {how_cut} Check the colony and step."
        )
    return tracks, how_cut
