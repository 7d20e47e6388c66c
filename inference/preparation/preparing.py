"""Raw tag files to clean trips, with an account of every row."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from haulout.errors import HauloutError
from haulout.inference.preparation.cleaning import Cleaned, clean
from haulout.inference.preparation.colony import LonLat, check_colony, parse_colony, propose_colony
from haulout.inference.preparation.findings import (
    AnimalsWithoutTrips,
    ColonyProposed,
    ColumnsUsed,
    FixesFiltered,
    OwnTripsKept,
    TripsCut,
    TripsFound,
)
from haulout.inference.preparation.regular import choose_step, regularise
from haulout.inference.preparation.summaries import describe
from haulout.inference.preparation.trips import TripRules, split
from haulout.inference.preparation.unrolling import error_axes
from haulout.inference.reading import reasons
from haulout.inference.reading.fixes import read_fixes
from haulout.inference.reading.quality import all_gps
from haulout.inference.reading.reasons import audit, leave_out, usable
from haulout.options.groups import PreparingOptions
from haulout.options.sources import Position, TrackSource
from haulout.support.findings import Finding, Result, Summary, sentences
from haulout.support.times import parse_duration, spell_duration

TRACK_COLUMNS = ["animal_id", "trip_id", "time", "lon", "lat"]
RADIUS_COLUMN = "ashore_radius_km"  # Carried in the tracks, so that reading them back finds the same trips complete.


@dataclass(frozen=True, repr=False, eq=False)
class Prepared(Result):
    """Trips at a regular step.

    Attributes
    ----------
    tracks
        animal_id, trip_id, time (UTC), lon, lat, standard errors in km and the file's own columns.
        Positions are empty in long gaps.
    trips
        One row for each trip.
    audit
        Every input row: `used`, or the `reason` why not.
    colony
        Its longitude and latitude.
    step_days
        The time between the rows of a trip.
    radius_km
        An animal this near the colony is ashore.
    choices
        What was chosen from the data. `notes` has the same in words.
    """

    tracks: pd.DataFrame
    trips: pd.DataFrame
    audit: pd.DataFrame
    colony: LonLat
    step_days: float
    radius_km: float
    choices: tuple[Finding, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was chosen from the data, in words."""
        return tuple(sentences(self.choices))

    @property
    def filtered(self) -> bool:
        """Whether the positions are the filter's estimates, rather than the fixes themselves."""
        return "se_east_km" in self.tracks

    @property
    def summary(self) -> Summary:
        found = self._trips_found()
        return {
            "colony": list(self.colony),
            "step_hours": self.step_days * 24,
            "animals": found.animals,
            "trips": found.trips,
            "complete_trips": found.complete_trips,
            "rows": found.rows,
            "rows_left_out": self.audit.loc[~self.audit["used"], "reason"].value_counts().to_dict(),
            "notes": list(self.notes),
        }

    @property
    def headline(self) -> list[Finding]:
        return [self._trips_found(), *self.choices]

    @property
    def main_table(self) -> pd.DataFrame:
        return self.trips

    def _trips_found(self) -> TripsFound:
        selected = self.audit["reason"] != reasons.NOT_SELECTED
        return TripsFound(
            animals=int(self.trips["animal_id"].nunique()),
            trips=len(self.trips),
            complete_trips=int(self.trips["complete"].sum()),
            step_days=self.step_days,
            rows=len(self.audit),
            selected_rows=int(selected.sum()),
            rows_left_out=int((selected & ~self.audit["used"]).sum()),
        )


def prepare_tracks(tracks: TrackSource, colony: "Position | None", options: PreparingOptions) -> Prepared:
    """Read, filter and split tag data. Tracks that are already prepared come back as they are."""
    place = None if colony is None else parse_colony(colony)
    if isinstance(tracks, Prepared):
        _refuse_to_prepare_again(tracks, place, options)
        return tracks
    step_days = None if options.step is None else parse_duration(options.step, "step")

    fixes = _read(tracks, options)
    cleaned = clean(fixes)
    choices: list[Finding] = [ColumnsUsed(fixes.attrs["columns"].get("animal"), all_gps(fixes))]

    if place is None:
        place = propose_colony(cleaned.fixes)
        choices.append(ColonyProposed(*place))
    check_colony(cleaned.fixes, place)

    rules = _trip_rules(fixes, cleaned, place, options)
    step_days = step_days or choose_step(cleaned, rules.usual_days)
    on_trips, how_cut = _regular_trips(cleaned, place, rules, step_days, options)
    choices.append(how_cut)
    if cleaned.needs_filter(step_days):
        choices.append(_fixes_filtered(cleaned))

    trips = describe(on_trips, place, rules.radius_km)
    _leave_out_fixes_off_trips(fixes, trips, step_days)
    without_trips = _animals_without_trips(fixes, trips)
    if without_trips:
        choices.append(AnimalsWithoutTrips(without_trips))

    return Prepared(
        tracks=_arrange_columns(on_trips, rules.radius_km),
        trips=trips,
        audit=audit(fixes),
        colony=place,
        step_days=step_days,
        radius_km=rules.radius_km,
        choices=tuple(choices),
    )


def _refuse_to_prepare_again(prepared: Prepared, colony: LonLat | None, options: PreparingOptions) -> None:
    options_given = any(PreparingOptions.within(options).as_table().values())
    if options_given or colony not in (None, prepared.colony):
        raise HauloutError("These tracks are already prepared. Give the options for reading them to prepare().")


def _read(tracks: TrackSource, options: PreparingOptions) -> pd.DataFrame:
    """The fixes. If the user gave rules for cutting trips, any trips in the file are set aside."""
    fixes = read_fixes(tracks, options)
    if options.radius_km or options.shortest_trip:
        return fixes.drop(columns=["trip_id", RADIUS_COLUMN], errors="ignore")
    return fixes


def _trip_rules(fixes: pd.DataFrame, cleaned: Cleaned, colony: LonLat, options: PreparingOptions) -> TripRules:
    """The rules that the user or the file gave, and the rest from the data."""
    radius_km = float(fixes[RADIUS_COLUMN].max()) if RADIUS_COLUMN in fixes else options.radius_km
    error_km = float(np.median(error_axes(cleaned.fixes)[:, 0]))
    rules = TripRules.from_data(cleaned.fixes, colony, error_km, radius_km)
    if options.shortest_trip is None:
        return rules
    return replace(rules, shortest_days=parse_duration(options.shortest_trip, "shortest trip"), far_km=np.inf)


def _regular_trips(
    cleaned: Cleaned, colony: LonLat, rules: TripRules, step_days: float, options: PreparingOptions
) -> tuple[pd.DataFrame, Finding]:
    """The rows of all trips at the step, and how the trips were told apart."""
    tracks = regularise(cleaned, step_days)
    if "trip_id" in tracks:
        return tracks, OwnTripsKept()
    # A regular track of one excursion has probably been cut by its owner.
    tracks = split(tracks, colony, rules, step_days, keep_lone_trip_whole=not cleaned.needs_filter(step_days))
    how_cut = TripsCut(rules.radius_km, rules.shortest_days, far_km=None if options.shortest_trip else rules.far_km)
    if tracks.empty:
        raise HauloutError(
            f"No trips were found at steps of {spell_duration(step_days)}. {how_cut} Check the colony and step."
        )
    return tracks, how_cut


def _fixes_filtered(cleaned: Cleaned) -> FixesFiltered:
    km_per_hour = cleaned.speed_limit_km_per_day / 24
    return FixesFiltered(km_per_hour if np.isfinite(km_per_hour) else None)


def _leave_out_fixes_off_trips(fixes: pd.DataFrame, trips: pd.DataFrame, step_days: float) -> None:
    """A fix is on a trip if it is within half a step of it."""
    margin = pd.Timedelta(days=step_days / 2)
    spans = trips[["animal_id"]].assign(time=(trips["start"] - margin).dt.as_unit("us"), end=trips["end"] + margin)
    remaining = fixes.loc[usable(fixes), ["animal_id", "time"]].sort_values("time")
    latest_trip = pd.merge_asof(remaining, spans.sort_values("time"), on="time", by="animal_id")
    on_trip = remaining["time"] <= latest_trip["end"].set_axis(remaining.index)
    leave_out(fixes, ~fixes["animal_id"].isin(trips["animal_id"]), reasons.NO_TRIP)
    leave_out(fixes, ~on_trip, reasons.ASHORE)


def _animals_without_trips(fixes: pd.DataFrame, trips: pd.DataFrame) -> list[str]:
    selected = fixes.loc[fixes["reason"] != reasons.NOT_SELECTED, "animal_id"].dropna().unique()
    return sorted(set(selected) - set(trips["animal_id"]))


def _arrange_columns(tracks: pd.DataFrame, radius_km: float) -> pd.DataFrame:
    """The standard columns first, and the radius among the rest."""
    tracks[RADIUS_COLUMN] = radius_km
    others = [column for column in tracks.columns if column not in TRACK_COLUMNS]
    return tracks[TRACK_COLUMNS + others]
